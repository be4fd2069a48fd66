#include <mpi.h>  // archive-1 is the trace of this program, as /sample/sample.c on two ranks.

int main(int argc, char** argv) {
    int rank = 0, value = 0;
    MPI_Request request;
    MPI_Group group;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    if (rank == 0) {
        MPI_Send(&value, 1, MPI_INT, 1, 5, MPI_COMM_WORLD);
        MPI_Irecv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, &request);
        MPI_Cancel(&request);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
