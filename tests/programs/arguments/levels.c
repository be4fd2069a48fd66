// levels LEVEL CASE: calls from a second thread. One rank.
#include <pthread.h>
#include <stdatomic.h>

#include "scenario.h"

// clang-format off
static const char* name;
static MPI_Request gate;
static atomic_int is_waiting, has_called;

static int query(void* state, MPI_Status* status) { return MPI_SUCCESS; }
static int cancel(void* state, int complete) { return MPI_SUCCESS; }
// This keeps the main thread inside MPI_Wait.
static int release(void* state) {
    is_waiting = 1;
    while (!has_called) sched_yield();
    return MPI_SUCCESS;
}

static void* work(void* unused) {
    int answer = 0;
    while (is(name, "at-once") && !is_waiting) sched_yield();
    MPI_Initialized(&answer);
    MPI_Query_thread(&answer);
    MPI_Is_thread_main(&answer);
    if (!is(name, "asks")) MPI_Comm_rank(WORLD, &answer);  // expect[wrong]: thread-level
    if (is(name, "finalizes")) MPI_Finalize();  // expect[finalizes]: thread-level
    has_called = 1;
    return NULL;
}

int main(int argc, char** argv) {
    const int wanted = is(argv[1], "single") ? MPI_THREAD_SINGLE : is(argv[1], "funneled") ? MPI_THREAD_FUNNELED
                       : is(argv[1], "serialized") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE;
    int provided = 0;
    name = argv[2];
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    REQUIRE(provided == wanted);
    pthread_t thread;
    if (is(name, "at-once")) {
        MPI_Grequest_start(query, release, cancel, NULL, &gate);
        MPI_Grequest_complete(gate);
    }
    pthread_create(&thread, NULL, work, NULL);
    if (is(name, "at-once")) MPI_Wait(&gate, MPI_STATUS_IGNORE);  // the other call
    pthread_join(thread, NULL);
    return is(name, "finalizes") ? 0 : MPI_Finalize();
}
