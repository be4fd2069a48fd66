// Partitioned sends: a partition is the program's until it is ready. Two ranks.
#include "scenario.h"

// clang-format off
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    static int data[4];
    MPI_Request request;
    const int sends = world_rank() == 0;
    if (sends) MPI_Psend_init(data, 2, 2, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);  // expect[wrong]: buffer-modified
    else MPI_Precv_init(data, 2, 2, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int turn = 0; turn < 3; ++turn) {
        MPI_Start(&request);
        for (int part = 0; sends && part < 2; ++part) {
            data[2 * part] = turn + 1;
            MPI_Pready(part, request);
        }
        if (sends && turn == 1 && is(argv[1], "wrong")) ++data[1];
        if (sends && is(argv[1], "twice")) {
            MPI_Pready_range(1, 1, request);  // expect[twice]: invalid-argument
            MPI_Abort(WORLD, 1);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    return MPI_Finalize();
}
