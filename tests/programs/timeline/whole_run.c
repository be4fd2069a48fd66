// Usage: whole_run ENDING STEPS. Moves data in many ways for STEPS steps, and then rank 1 pauses before a
// barrier. ENDING is `finalize`, `hang` or `abort`; with `endless` it steps alone until it is killed, and
// with `threads` on four threads.
#include <mpitrace/mpitrace.h>
#include <pthread.h>
#include <unistd.h>

#include "scenario.h"

enum { many = 700 };

static int out[64], in[64];

static void add(void* from, void* to, int* count, MPI_Datatype* type) { MPI_Type_size(*type, to); }

static void step(int number, MPI_Request* persistent, MPI_Op op, MPI_Win window) {
    MPI_Request requests[2];
    int found;
    mpitrace_region_begin("step");
    MPI_Irecv(in, 64, MPI_INT, 0, 0, SELF, &requests[0]);
    MPI_Isend(out, number % 7, MPI_INT, 0, 0, SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, 3, MPI_INT, 0, number % 2000, in, 5, MPI_INT, 0, MPI_ANY_TAG, SELF, MPI_STATUS_IGNORE);
    MPI_Startall(2, persistent);
    MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);
    MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, SELF);
    MPI_Iallreduce(out, in, 4, MPI_INT, MPI_SUM, SELF, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Reduce_local(out, in, 1, MPI_INT, op);
    for (int i = 0; i < 3; ++i) MPI_Iprobe(0, 1, SELF, &found, MPI_STATUS_IGNORE);
    MPI_Put(out, 2, MPI_INT, world_rank(), 0, 2, MPI_INT, window);
    mpitrace_region_end();
}

// One call with more records than a window holds.
static void wait_for_many(void) {
    static MPI_Request requests[8 * many];
    static int cells[4 * many];
    for (int i = 0; i < 4 * many; ++i) {
        MPI_Irecv(&cells[i], 1, MPI_INT, 0, 3, SELF, &requests[2 * i]);
        MPI_Isend(out, 1, MPI_INT, 0, 3, SELF, &requests[2 * i + 1]);
    }
    MPI_Waitall(8 * many, requests, MPI_STATUSES_IGNORE);
}

// More than the ledger keeps once they are freed.
static void use_many_communicators(void) {
    for (int i = 0; i < 1100; ++i) {
        MPI_Comm comm;
        MPI_Request request;
        MPI_Comm_dup(SELF, &comm);
        MPI_Irecv(in, 2, MPI_INT, 0, 0, comm, &request);
        MPI_Send(out, 2, MPI_INT, 0, 0, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Isend(out, 3, MPI_INT, 0, 0, comm, &request);
        MPI_Recv(in, 3, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
}

static MPI_Request handed_over[4];

// Each thread completes a receive that the main thread has started.
static void* step_beside(void* request) {
    const int tag = (int)((MPI_Request*)request - handed_over);
    int from = 0, to;
    for (int i = 0; i < 5000 * tag; ++i)
        MPI_Sendrecv(&from, 1, MPI_INT, 0, 10 + tag, &to, 1, MPI_INT, 0, 10 + tag, SELF, MPI_STATUS_IGNORE);
    MPI_Send(&from, 1, MPI_INT, 0, tag, SELF);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static int step_on_threads(void) {
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) {
        MPI_Irecv(&in[i], 1, MPI_INT, 0, i, SELF, &handed_over[i]);
        pthread_create(&threads[i], NULL, step_beside, &handed_over[i]);
    }
    for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}

static void step_until_killed(void) {
    FILE* progress = fopen("progress", "w");
    for (long done = 0;; ++done) {
        pwrite(fileno(progress), &done, sizeof done, 0);
        MPI_Sendrecv(out, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char** argv) {
    if (is(argv[1], "threads")) return step_on_threads();
    MPI_Init(&argc, &argv);
    if (is(argv[1], "endless")) step_until_killed();
    const int steps = atoi(argv[2]), rank = world_rank();
    MPI_Request persistent[2], throughout;
    MPI_Op op;
    MPI_Win window;
    int *memory, late[16];
    MPI_Op_create(add, 1, &op);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    MPI_Recv_init(in, 8, MPI_INT, 0, 2, SELF, &persistent[0]);
    MPI_Send_init(out, 6, MPI_INT, 0, 2, SELF, &persistent[1]);
    MPI_Irecv(late, 16, MPI_INT, 1 - rank, 9, WORLD, &throughout);

    mpitrace_region_begin("all");
    for (int number = 0; number < steps; ++number) {
        step(number, persistent, op, window);
        if (number == steps / 2) wait_for_many();
    }
    MPI_Win_unlock_all(window);
    if (steps > 100 && is(argv[1], "finalize")) use_many_communicators();
    MPI_Barrier(WORLD);
    if (rank == 1) usleep(300000);
    if (rank == 1 && is(argv[1], "abort")) MPI_Abort(WORLD, 3);
    if (is(argv[1], "hang")) {
        puts("hanging");
        fflush(stdout);
        MPI_Recv(in, 1, MPI_INT, 1 - rank, 77, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);  // after the pause
    mpitrace_region_end();

    MPI_Send(out, 11, MPI_INT, 1 - rank, 9, WORLD);
    MPI_Wait(&throughout, MPI_STATUS_IGNORE);
    MPI_Request_free(&persistent[0]);
    MPI_Request_free(&persistent[1]);
    MPI_Win_free(&window);
    MPI_Group leaked;
    MPI_Comm_group(WORLD, &leaked);  // expect: group-leak x2
    MPI_Op_free(&op);
    return MPI_Finalize();
}
