// What the scenario programs share.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Ends the job if MPI does not behave as the scenario takes for granted, traced or not.
#define REQUIRE(condition)                                                         \
    do {                                                                           \
        if (!(condition)) {                                                        \
            fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition); \
            _Exit(99);                                                             \
        }                                                                          \
    } while (0)

static inline int world_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int is(const char* argument, const char* name) { return strcmp(argument, name) == 0; }

// Run with the argument `leak`, a scenario skips each TIDY call; without, it is a correct program.
static inline int leaks(int argc, char** argv) { return argc > 1 && is(argv[1], "leak"); }
#define TIDY(call) (leaking ? MPI_SUCCESS : (call))

// Lets an operation end without releasing its request.
static inline void await(MPI_Request request) {
    for (int done = 0; !done;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
}

#if MPI_ABI_VERSION > 0  // The standard ABI has other names for these.
#define MPI_Group_c2f MPI_Group_toint
#define MPI_Group_f2c MPI_Group_fromint
#define MPI_Op_c2f MPI_Op_toint
#define MPI_Op_f2c MPI_Op_fromint
#define MPI_Request_c2f MPI_Request_toint
#define MPI_Request_f2c MPI_Request_fromint
#endif

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF
