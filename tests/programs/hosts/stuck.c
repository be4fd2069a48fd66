// Each rank holds handles of several kinds, and is killed while it waits for the next rank.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
    int rank, ranks, value;
    MPI_Comm comms[20];
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int index = 0; index < 20; ++index) MPI_Comm_dup(MPI_COMM_SELF, &comms[index]);
    MPI_Irecv(&value, 1, MPI_INT, (rank + 1) % ranks, rank, MPI_COMM_WORLD, &request);
    printf("waiting\n");
    fflush(stdout);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
