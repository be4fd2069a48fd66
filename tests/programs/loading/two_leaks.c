#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Comm copy;
    MPI_Group group;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(WORLD, &copy);     // expect: comm-leak x2
    MPI_Comm_group(WORLD, &group);  // expect: group-leak x2
    PMPI_Barrier(copy);
    return MPI_Finalize();
}
