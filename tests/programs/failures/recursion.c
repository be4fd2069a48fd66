// Each of 65,536 calls has a stack of its own; the last one leaks.
#include <mpi.h>

static void descend(int depth, int last) {
    if (depth > 0) {
        descend(depth - 1, 0);
        descend(depth - 1, last);
        return;
    }
    int flag;
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    MPI_Group group;
    if (last) MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak
}

int main(void) {
    MPI_Init(0, 0);
    descend(16, 1);
    return MPI_Finalize();
}
