// recursive_leaks DEPTH: leaks a group at each leaf of a tree of calls, so each leak has a stack of its own.
#include "scenario.h"

static void descend(int depth) {
    MPI_Group group;
    if (depth == 0) MPI_Comm_group(WORLD, &group);
    if (depth > 0) descend(depth - 1);
    if (depth > 1) descend(depth - 1);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    descend(atoi(argv[1]));
    return MPI_Finalize();
}
