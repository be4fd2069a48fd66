// A value goes from rank to rank in each step. The argument is how many milliseconds longer rank 0 takes for
// a step.
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int rank = 0, ranks = 0, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < 20; ++step) {
        MPI_Barrier(MPI_COMM_WORLD);
        usleep(1000 * (10 + (rank == 0 ? atoi(argv[1]) : 0)));
        if (rank > 0) MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank + 1 < ranks) MPI_Send(&value, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
