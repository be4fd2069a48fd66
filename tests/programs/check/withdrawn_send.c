// Nobody can know whether a send has left that was cancelled and then freed.
#include "scenario.h"

int main(int argc, char** argv) {
    static int value;
    MPI_Init(&argc, &argv);
    if (world_rank() == 0) {
        MPI_Request request;
        MPI_Issend(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &request);
        MPI_Cancel(&request);
        MPI_Request_free(&request);
        MPI_Send(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);  // expect: unmatched-send
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
