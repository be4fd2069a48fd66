// Usage: dying HOW. Rank 1 dies in that way while rank 0 waits for it.
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

static void work(void) {
    MPI_Comm comm;
    for (int i = 0; i < 3; ++i) MPI_Comm_dup(WORLD, &comm);
    for (int i = 0, got; i < 500; ++i) {
        MPI_Request request;
        MPI_Isend(&i, 1, MPI_INT, 0, 0, SELF, &request);
        MPI_Recv(&got, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void leave_file(const char* name) {
    FILE* file = fopen(name, "w");
    fputs("written\n", file);
    fclose(file);
}

static void die(const char* how) {
    int value = 0;
    if (is(how, "abort")) MPI_Abort(WORLD, 7);
    if (is(how, "segfault")) *(volatile int*)NULL = 0;
    if (is(how, "sigkill")) raise(SIGKILL);
    if (is(how, "fatal")) MPI_Ssend(&value, 1, MPI_INT, 99, 0, WORLD);
    if (is(how, "exit")) exit(5);
    if (is(how, "quick-exit")) _exit(6);

    // `stuck`: only the test ends this, by a signal or by making the file.
    leave_file("stuck");
    while (access("go", F_OK) != 0) usleep(2000);
    MPI_Send(&value, 1, MPI_INT, 0, 2, WORLD);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    work();
    int out = 0, in;
    if (world_rank() == 0) {
        leave_file("result");
        // One call, so that rank 1 goes on only once this rank is inside it.
        MPI_Sendrecv(&out, 1, MPI_INT, 1, 1, &in, 1, MPI_INT, 1, 2, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(&in, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
        die(argv[1]);
    }
    return MPI_Finalize();
}
