// Leaves a message to the queue of a stream that has no device, which MPICH refuses.
#include "scenario.h"

int main(int argc, char** argv) {
    int value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REQUIRE(MPIX_Send_enqueue(&value, 1, MPI_INT, 0, 0, WORLD) != MPI_SUCCESS);
    REQUIRE(MPIX_Irecv_enqueue(&value, 1, MPI_INT, 0, 0, WORLD, &request) != MPI_SUCCESS);
    return MPI_Finalize();
}
