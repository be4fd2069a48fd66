// Rank 0 is half a second late. The argument says what rank 1 does meanwhile.
#include <string.h>
#include <unistd.h>

#include "scenario.h"

int main(int argc, char** argv) {
    int done = 0;
    MPI_Request request;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    const int works = strcmp(argv[1], "work") == 0;
    MPI_Win_create(&done, sizeof done, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) usleep(500000);
    if (strcmp(argv[1], "fence") == 0) MPI_Win_fence(0, window);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    if (strcmp(argv[1], "wait") == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    while (!done) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (volatile int step = 0; works && step < 1000000; ++step) continue;
    }
    MPI_Win_free(&window);
    MPI_Finalize();
}
