// A ring exchange with two common leaks. Run it on 2 or more ranks, then `mpitrace check`.
#include <mpi.h>
#include <stdio.h>

// Waits for the receive, and forgets the send.
static double exchange(double value, int left, int right) {
    static double outgoing;
    double incoming;
    MPI_Request send, receive;
    outgoing = value;
    MPI_Irecv(&incoming, 1, MPI_DOUBLE, left, 7, MPI_COMM_WORLD, &receive);
    MPI_Isend(&outgoing, 1, MPI_DOUBLE, right, 7, MPI_COMM_WORLD, &send);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return incoming;
}

// Frees the communicator, and forgets the group.
static double sum_over_ranks(double value) {
    MPI_Group everyone;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Comm_create(MPI_COMM_WORLD, everyone, &comm);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Comm_free(&comm);
    return value;
}

int main(int argc, char** argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double value = rank + 1;
    for (int step = 0; step < 3; ++step) value = exchange(value, (rank + size - 1) % size, (rank + 1) % size);
    value = sum_over_ranks(value);
    if (rank == 0) printf("sum: %g\n", value);

    MPI_Finalize();
    return 0;
}
