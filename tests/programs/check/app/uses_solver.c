#include <mpi.h>

void solve(MPI_Comm comm);

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 3; ++step) solve(MPI_COMM_WORLD);
    MPI_Finalize();
}
