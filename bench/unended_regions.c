// unended_regions COUNT: begins a region in each of COUNT steps, and ends none.
#include <mpi.h>
#include <stdlib.h>

#include "../include/mpitrace/mpitrace.h"

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int step = atoi(argv[1]); step > 0; --step) {
        mpitrace_region_begin("step");
        MPI_Barrier(MPI_COMM_SELF);
    }
    return MPI_Finalize();
}
