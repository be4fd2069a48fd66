// Rank 0 sends to each of ranks 1 and 2 across an inter-communicator, and across its duplicate and merger.
#include "scenario.h"

static void scatter(MPI_Comm comm, int first, int root) {
    int value = 0;
    if (world_rank() == 0) {
        for (int peer = first; peer < first + 2; ++peer) MPI_Send(&value, 1, MPI_INT, peer, 0, comm);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    }
    MPI_Bcast(&value, 1, MPI_INT, world_rank() == 0 ? root : 0, comm);
    MPI_Comm_free(&comm);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int alone = world_rank() == 0;
    MPI_Comm side, across, copy, merged;
    MPI_Comm_split(WORLD, alone, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, alone ? 1 : 0, 0, &across);
    MPI_Comm_dup(across, &copy);
    MPI_Intercomm_merge(across, !alone, &merged);
    scatter(across, 0, MPI_ROOT);
    scatter(copy, 0, MPI_ROOT);
    scatter(merged, 1, 0);
    MPI_Comm_free(&side);
    return MPI_Finalize();
}
