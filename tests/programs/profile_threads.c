// Requests that one thread starts and another completes.
#include <mpi.h>
#include <pthread.h>

static MPI_Request requests[3];

static void* complete(void* unused) {
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    return unused;
}

int main(int argc, char** argv) {
    int rank, level, out[4] = {0}, in[4], more[4], sum[4];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 5; round++) {
        MPI_Irecv(in, 4, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Iallreduce(out, sum, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
#ifdef ISENDRECV
        MPI_Isendrecv(out, 2, MPI_INT, 1 - rank, 1, more, 2, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD,
                      &requests[2]);
#else
        MPI_Irecv(more, 2, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &requests[2]);
#endif
        MPI_Send(out, 4, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
        pthread_t thread;
        pthread_create(&thread, NULL, complete, NULL);
        pthread_join(thread, NULL);
    }
    return MPI_Finalize();
}
