// Usage: many_stacks DEPTH. Makes a request at each of 2^DEPTH call stacks. MPI gives them all one value, and
// half are completed through copies, so which ones leak is a guess.
#include "scenario.h"

static MPI_Request* copies;
static int count;

static void descend(int depth, void (*leaf)(void)) {
    if (depth == 0) return leaf();
    descend(depth - 1, leaf);
    descend(depth - 1, leaf);
}

static void make(void) {
    MPI_Request request;
    MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    copies[count++] = request;
}

static void first_of_all(void) { make(); }

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    copies = calloc((1U << atoi(argv[1])) + 2, sizeof *copies);
    first_of_all();
    MPI_Request last;
    descend(atoi(argv[1]), make);
    MPI_Wait(&copies[0], MPI_STATUS_IGNORE);
    MPI_Waitall(count / 2, copies + 1, MPI_STATUSES_IGNORE);
    MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &last);  // Made after every guess.
    return MPI_Finalize();
}
