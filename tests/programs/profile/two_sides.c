// Ranks 1 and 2 send from one line, and only rank 2 sends the wrong type.
#include "scenario.h"

int main(int argc, char** argv) {
    int value = 0;
    MPI_Init(&argc, &argv);
    const int rank = world_rank();
    if (rank > 0) MPI_Send(&value, 1, rank == 2 ? MPI_FLOAT : MPI_INT, 0, 0, WORLD);  // the other side

    for (int source = 1; rank == 0 && source < 3; ++source)
        MPI_Recv(&value, 1, MPI_INT, source, 0, WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
