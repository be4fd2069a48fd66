// newer_mpi [NAME]: a correct program for an MPI that is newer than the library. It frees a group with a new
// function if it is built with LINKED, else with the one that it looks up by NAME, else as usual. With
// LIBRARY, the part of that MPI that has the new function.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "scenario.h"

#ifdef LIBRARY
int PMPI_Group_retire(MPI_Group* group) { return *group = MPI_GROUP_NULL, MPI_SUCCESS; }
#pragma weak MPI_Group_retire = PMPI_Group_retire
#else
int MPI_Group_retire(MPI_Group* group);
int main(int argc, char** argv) {
    MPI_Group group;
    MPI_Init(&argc, &argv);
    MPI_Comm_group(WORLD, &group);
#ifdef LINKED
    MPI_Group_retire(&group);
#else
    (argc > 1 ? (__typeof__(MPI_Group_free)*)dlsym(RTLD_DEFAULT, argv[1]) : MPI_Group_free)(&group);
#endif
    return MPI_Finalize();
}
#endif
