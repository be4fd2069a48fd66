// Usage: long_run polls|idle-polls|steps|paused|crash COUNT, on 1 rank.
#include <signal.h>

#include "scenario.h"

static void poll(int count) {
    int value, found;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 0, 1, SELF, &request);
    for (int i = 0; i < count / 2; ++i) {
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 2, SELF, &found, MPI_STATUS_IGNORE);
    }
    MPI_Send(&count, 1, MPI_INT, 0, 1, SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// A test of a request that is done, or was never started, succeeds and completes nothing.
static void poll_idly(int count) {
    int value, found, index;
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Recv_init(&value, 1, MPI_INT, 0, 1, SELF, &requests[1]);
    for (int i = 0; i < count / 4; ++i) {
        MPI_Test(&requests[0], &found, MPI_STATUS_IGNORE);
        MPI_Test(&requests[1], &found, MPI_STATUS_IGNORE);
        MPI_Testany(2, requests, &index, &found, MPI_STATUS_IGNORE);
        MPI_Testall(2, requests, &found, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[1]);
}

static void step(int leaking) {
    int out = 0, in;
    MPI_Request request;
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);                       // expect: group-leak x5
    MPI_Issend(&out, 1, MPI_INT, 0, 0, SELF, &request);  // expect: request-leak x5
    MPI_Recv(&in, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
    TIDY(MPI_Wait(&request, MPI_STATUS_IGNORE));
    TIDY(MPI_Group_free(&group));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int count = atoi(argv[2]);
    if (is(argv[1], "polls") || is(argv[1], "idle-polls")) {
        (is(argv[1], "polls") ? poll : poll_idly)(count);
        return MPI_Finalize();
    }

    // These are made and released on different sides of a pause, a bound or a compaction.
    MPI_Info early, late;
    MPI_Info_create(&early);
    if (is(argv[1], "paused")) MPI_Pcontrol(0);
    for (int i = 1; i <= count; ++i) step(i % (count / 5) == 0);
    MPI_Info_free(&early);
    MPI_Info_create(&late);
    if (is(argv[1], "paused")) MPI_Pcontrol(1);
    MPI_Info_free(&late);
    MPI_Barrier(WORLD);
    if (is(argv[1], "crash")) raise(SIGKILL);
    return MPI_Finalize();
}
