// Each pause is a stretch with something else around it.
#include <mpitrace/mpitrace.h>
#include <unistd.h>

#include "scenario.h"

static void scatter(void) { MPI_Barrier(WORLD); }
static void gather(void) { MPI_Barrier(WORLD); }

static void step(void) {
    scatter();
    usleep(10000);
    gather();
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    step();
    mpitrace_region_begin("output");
    usleep(10000);
    MPI_Barrier(WORLD);
    usleep(10000);
    MPI_Barrier(WORLD);
    mpitrace_region_end();
    return MPI_Finalize();
}
