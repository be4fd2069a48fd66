// Open MPI's fault tolerance makes communicators, with a request and without. On 2 ranks.
#include "scenario.h"
// This header needs mpi.h before it.
#include <mpi-ext.h>

int main(int argc, char** argv) {
    MPI_Comm freed, kept;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPIX_Comm_ishrink(WORLD, &freed, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(freed);
    MPI_Comm_free(&freed);
    MPIX_Comm_shrink(WORLD, &kept);             // expect: comm-leak x2
    MPIX_Comm_ishrink(WORLD, &kept, &request);  // expect: comm-leak x2, request-leak x2
    await(request);
    MPIX_Comm_ishrink(WORLD, &kept, &request);  // expect: comm-leak x2
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
