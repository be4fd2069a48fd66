// That many threads, all alive at once, each send themselves some messages.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t all_alive;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void* exchange(void* unused) {
    int out = 0, in = 0;
    pthread_barrier_wait(&all_alive);
    for (int round = 0; round < 100; ++round) {
        pthread_mutex_lock(&turn);
        MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        pthread_mutex_unlock(&turn);
    }
    pthread_barrier_wait(&all_alive);
    return unused;
}

int main(int argc, char** argv) {
    const int count = atoi(argv[1]);
    int level = 0;
    pthread_t* threads = calloc(count, sizeof *threads);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    pthread_barrier_init(&all_alive, NULL, count);
    for (int i = 0; i < count; ++i) pthread_create(&threads[i], NULL, exchange, NULL);
    for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
    free(threads);
    return MPI_Finalize();
}
