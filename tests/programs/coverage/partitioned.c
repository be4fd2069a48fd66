// Rank 0 sends 4 partitions of 3 ints, twice. Rank 1 takes them as 2 partitions of 6.
#include "scenario.h"

int main(void) {
    int values[12] = {0}, provided;
    MPI_Request request;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    const int sends = world_rank() == 0;
    if (sends) {
        MPI_Psend_init(values, 4, 3, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    } else {
        MPI_Precv_init(values, 2, 6, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    }
    for (int step = 0; step < 2; ++step) {
        MPI_Start(&request);
        if (sends) {
            MPI_Pready(0, request);
            MPI_Pready_range(1, 3, request);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    return MPI_Finalize();
}
