// Leaks at 2,048 call sites, all at one line.
#include <mpi.h>

static MPI_Info info;
static void make(void) { MPI_Info_create(&info); }
static void branch(int depth) {
    if (depth == 0) make();
    if (depth > 0) branch(depth - 1);
    if (depth > 0) branch(depth - 1);
}

int main(void) {
    MPI_Init(0, 0);
    branch(11);
    return MPI_Finalize();
}
