// A library that leaks an op and a communicator on each call.
#include <mpi.h>

static void keep(void* in, void* inout, int* length, MPI_Datatype* type) {
    (void)in, (void)inout, (void)length, (void)type;
}

void solve(MPI_Comm comm) {
    MPI_Op op;
    MPI_Comm own;
    MPI_Op_create(keep, 1, &op);
    MPI_Comm_dup(comm, &own);
}
