#include <mpi.h>

void make_group(void) {
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    make_group();  // the caller
    return MPI_Finalize();
}
