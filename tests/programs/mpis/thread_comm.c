// MPICH's communicator whose ranks are threads. On 2 ranks, with 2 threads each.
#include <pthread.h>

#include "scenario.h"

static MPI_Comm comm;
static int leaking;

static void* ring(void* unused) {
    int rank, size, in = -1;
    MPI_Request send;
    MPIX_Threadcomm_start(comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    REQUIRE(size == 4);
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, comm, &send);
    MPI_Recv(&in, 1, MPI_INT, (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    REQUIRE(in == (rank + size - 1) % size);
    MPIX_Threadcomm_finish(comm);
    return unused;
}

int main(int argc, char** argv) {
    leaking = leaks(argc, argv);
    int provided;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPIX_Threadcomm_init(WORLD, 2, &comm);  // expect[leak]: comm-leak x2
    pthread_create(&thread, NULL, ring, NULL);
    ring(NULL);
    pthread_join(thread, NULL);
    TIDY(MPIX_Threadcomm_free(&comm));
    return MPI_Finalize();
}
