// live_requests COUNT [receives]: holds COUNT requests at once, and leaks the second half. They all have one
// value, unless they are receives. With 0 it is an empty job.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int count = argc > 1 ? atoi(argv[1]) : 0, receives = argc > 2;
    MPI_Request* requests = calloc((size_t)count + 1, sizeof(MPI_Request));
    for (int i = 0; i < count; i++) {
        if (receives) MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
        if (!receives) MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[i]);
    }
    for (int i = 0; receives && i < count; i++) MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    for (int i = 0; i < count / 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
    return MPI_Finalize();
}
