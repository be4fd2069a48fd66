// All ranks move to the second process, and there free a group that they made before. With `back`, they
// return.
#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int rank = world_rank();
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    AMPI_Migrate_to_pe(1);
    MPI_Barrier(WORLD);
    MPI_Group_free(&group);
    if (argc > 1 && is(argv[1], "back")) AMPI_Migrate_to_pe(rank / 2);
    MPI_Barrier(WORLD);
    printf("rank %d is done\n", world_rank());
    return MPI_Finalize();
}
