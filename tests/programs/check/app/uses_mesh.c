#include <mpi.h>

void open_mesh(void);

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 30; ++step) {
        open_mesh();  // never closed
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
