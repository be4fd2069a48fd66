// A library that reaches one MPI call in two ways.
#include <mpi.h>

static void meet(void) { MPI_Barrier(MPI_COMM_WORLD); }
static void forward(void) { meet(); }
static void backward(void) { meet(); }

void solve(MPI_Comm comm) {
    (void)comm;
    forward();
    backward();
    backward();
}
