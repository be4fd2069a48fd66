// Of all these handles, only those that pile up step by step are growth. Every one is freed.
#include "scenario.h"

enum { steps = 100 };

int main(int argc, char** argv) {
    static MPI_Comm pool[steps], piled[steps];
    static MPI_Datatype burst[steps], warm_up[steps];
    static MPI_Request sends[steps];
    int value = 0;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < steps; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &pool[i]);  // the pool
    for (int step = 0; step < steps; ++step) {
        MPI_Group passing;
        MPI_Comm_dup(MPI_COMM_WORLD, &piled[step]);                             // expect: handle-growth x100
        MPI_Isend(&step, 1, MPI_INT, MPI_PROC_NULL, 0, pool[0], &sends[step]);  // expect: handle-growth x100
        MPI_Comm_group(MPI_COMM_WORLD, &passing);
        MPI_Group_free(&passing);
        if (step < steps / 4) MPI_Type_contiguous(2, MPI_INT, &warm_up[step]);
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; i < steps; ++i) MPI_Type_contiguous(3, MPI_INT, &burst[i]);
    for (int i = 0; i < steps; ++i) {
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
        MPI_Comm_free(&pool[i]);
        MPI_Comm_free(&piled[i]);
        MPI_Type_free(&burst[i]);
        if (i < steps / 4) MPI_Type_free(&warm_up[i]);
    }
    MPI_Finalize();
}
