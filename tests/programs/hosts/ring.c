// Passes messages round a ring in both directions, with pauses in which clocks can drift.
// Arguments: the number of steps, and "hang" to wait at the end until it is killed.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int rank, ranks, received;
    MPI_Group group;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0) MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak
    for (int step = 0; step < atoi(argv[1]); ++step) {
        const int shift = step % 2 ? 1 : ranks - 1;
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + shift) % ranks, 0, &received, 1, MPI_INT,
                     (rank + ranks - shift) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (step % 10 == 0) usleep(100000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2) {
        printf("waiting\n");
        fflush(stdout);
        pause();
    }
    MPI_Finalize();
}
