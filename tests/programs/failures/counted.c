// Usage: counted THREADS. Works until it is killed, and counts each thread's finished rounds in `count-R`.
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

enum { most_rounds = 40000 };
static volatile uint64_t* shared;  // The process id, then one count for each thread.

static void* work(void* argument) {
    const int thread = (int)(size_t)argument;
    for (int round = 0, got; round < most_rounds; ++round) {
        MPI_Request request;
        MPI_Isend(&round, 1, MPI_INT, 0, thread, SELF, &request);
        MPI_Recv(&got, 1, MPI_INT, 0, thread, SELF, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        shared[1 + thread] = round + 1;
    }
    for (;;) pause();
}

int main(int argc, char** argv) {
    const size_t threads = atoi(argv[1]);
    int provided;
    MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);

    char name[32];
    sprintf(name, "count-%d", world_rank());
    const int file = open(name, O_RDWR);
    shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(shared != MAP_FAILED);
    MPI_Barrier(WORLD);
    shared[0] = getpid();

    pthread_t other;
    for (size_t thread = 1; thread < threads; ++thread) pthread_create(&other, NULL, work, (void*)thread);
    work(0);
}
