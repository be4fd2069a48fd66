// The target MPI's C declarations, with its extensions and the functions that MPI-3 removed.
#pragma once

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#define OMPI_WANT_MPI_INTERFACE_WARNING 0

#include <mpi.h>
#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#if !defined(OPEN_MPI) && !defined(MPICH_VERSION)
#error "mpitrace supports Open MPI, and MPICH with the libraries derived from it"
#endif
