// A correct program; with an argument, rank 1 leaks requests on a communicator of that name.
#include "scenario.h"

static void exchange(MPI_Comm comm, int peer, int wait) {
    static int out, in;
    MPI_Request request;
    MPI_Issend(&out, 1, MPI_INT, peer, 7, comm, &request);
    MPI_Recv(&in, 1, MPI_INT, peer, 7, comm, MPI_STATUS_IGNORE);
    if (wait) MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (argc > 1) MPI_Comm_set_name(comm, argv[1]);
    for (int step = 0; step < 3; ++step) exchange(comm, 1 - world_rank(), argc == 1 || world_rank() == 0);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
