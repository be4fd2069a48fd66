// odd_threads cancel|exit: a thread with a cancellation pending, or one that calls exit on a small stack.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int calls;

static void* work_while_cancelled(void* unused) {
    pthread_cancel(pthread_self());
    int in = 1, out = 0;
    for (; calls < 100000; calls++) MPI_Reduce_local(&in, &out, 1, MPI_INT, MPI_MAX);
    pthread_testcancel();
    return unused;
}

static void* leave(void* unused) {
    exit(0);
    return unused;
}

int main(int argc, char** argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    const int exits = !strcmp(argv[1], "exit");
    pthread_t thread;
    if (!exits) {
        pthread_create(&thread, NULL, work_while_cancelled, NULL);
        pthread_join(thread, NULL);
    }
    printf("%d calls\n", calls);
    MPI_Finalize();
    if (exits) {
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 128 * 1024);
        pthread_create(&thread, &small, leave, NULL);
        pthread_join(thread, NULL);
        return 1;
    }
    return 0;
}
