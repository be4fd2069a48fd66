// Two ranks that are slow for no fault of their load. The argument says why.
#define _GNU_SOURCE
#include <sched.h>
#include <unistd.h>

#include "scenario.h"

// MPI has to pack the column piece by piece, so the sender must take part.
static void stall(int rank) {
    enum { rows = 100000 };
    static int matrix[rows][2];
    MPI_Datatype column;
    MPI_Request request;
    MPI_Type_vector(rows, 1, 2, MPI_INT, &column);
    MPI_Type_commit(&column);
    if (rank == 0) {
        MPI_Send_init(matrix, 1, column, 1, 0, WORLD, &request);
        MPI_Start(&request);
    } else {
        MPI_Recv(matrix, rows, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    usleep(400000);
    if (rank == 0) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }
    MPI_Type_free(&column);
}

static void share_a_core(void) {
    int core = sched_getcpu();
    cpu_set_t cores;
    MPI_Bcast(&core, 1, MPI_INT, 0, WORLD);
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    REQUIRE(sched_setaffinity(0, sizeof cores, &cores) == 0);
    for (int step = 0; step < 60; ++step) MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Barrier(WORLD);
    is(argv[1], "stall") ? stall(world_rank()) : share_a_core();
    return MPI_Finalize();
}
