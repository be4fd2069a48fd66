// A tool that, as Darshan does, stands in for the PMPI_ names too, and passes calls on by RTLD_NEXT.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(name) (fputs("the tool sees " #name "\n", stdout), (__typeof__(name)*)dlsym(RTLD_NEXT, #name))

int PMPI_Init(int* argc, char*** argv) { return NEXT(PMPI_Init)(argc, argv); }
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) { return NEXT(PMPI_Comm_dup)(comm, copy); }
int PMPI_Barrier(MPI_Comm comm) { return NEXT(PMPI_Barrier)(comm); }

int MPI_Init(int* argc, char*** argv) { return PMPI_Init(argc, argv); }
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) { return PMPI_Comm_dup(comm, copy); }
