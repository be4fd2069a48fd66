// many_stacks COUNT: makes a request at each of COUNT call stacks, all with one value, and completes half of
// them through copies. Each of the others is then a leak whose site is a guess.
#include <mpi.h>
#include <stdlib.h>

static MPI_Request* copies;
static int made;

// Each bit of `path` chooses a line, so the stacks are as deep however many there are.
static void descend(int path, int depth) {
    if (depth == 0) {
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
        copies[made++] = request;
    } else if (path % 2 == 0) {
        descend(path / 2, depth - 1);
    } else {
        descend((path - 1) / 2, depth - 1);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    copies = calloc((size_t)atoi(argv[1]), sizeof *copies);
    for (int path = 0; path < atoi(argv[1]); ++path) descend(path, 14);
    MPI_Waitall(made / 2, copies, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
