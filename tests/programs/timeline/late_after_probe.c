// The probe takes the first message, so it is MPI_Recv that waits for the second.
#include <unistd.h>

#include "scenario.h"

int main(int argc, char** argv) {
    int value = 0;
    MPI_Init(&argc, &argv);
    if (world_rank() == 0) {
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        usleep(300000);
        MPI_Ssend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Message first;
        MPI_Mprobe(0, 0, MPI_COMM_WORLD, &first, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &first, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}
