// A tool that prints what it sees. It passes one call on by RTLD_NEXT, which it asks as it is loaded, and one
// by its PMPI_ name.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static __typeof__(MPI_Init)* next_init;
static __typeof__(MPI_Comm_dup)* next_dup;

__attribute__((constructor)) static void start(void) {
    next_init = dlsym(RTLD_NEXT, "MPI_Init");
    next_dup = dlsym(RTLD_NEXT, "MPI_Comm_dup");
}

int MPI_Init(int* argc, char*** argv) { return next_init(argc, argv); }

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
    fputs("the tool sees MPI_Comm_dup\n", stdout);  // In one write, since MPICH leaves stdout unbuffered.
    return next_dup(comm, copy);
}

#pragma weak PMPI_Comm_group
int MPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
    fputs("the tool sees MPI_Comm_group\n", stdout);
    return PMPI_Comm_group(comm, group);
}
