// many_stacks COUNT: makes a request at each of COUNT call stacks, all with one value, and completes half of
// them through copies. Each of the others is then a leak whose site is a guess.
#include <mpi.h>
#include <stdlib.h>

static MPI_Request* copies;
static int made;

static void descend(int count) {
    if (count == 1) {
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
        copies[made++] = request;
        return;
    }
    descend(count / 2);
    descend(count - count / 2);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    copies = calloc((size_t)atoi(argv[1]), sizeof *copies);
    descend(atoi(argv[1]));
    MPI_Waitall(made / 2, copies, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
