// A smoother on a ring of ranks, with two leaks and one rank that has too much to do.
// docs/walkthrough.md finds all three. Run it on 4 ranks.
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { steps = 12, cells = 256 };
static double field[cells], halo[2][cells];
static int rank, size;

// Stands for real work, which rank 2 has three times as much of from half-way on.
static void compute(int step) {
    const struct timespec work = {0, rank == 2 && step >= steps / 2 ? 60000000 : 20000000};
    nanosleep(&work, NULL);
}

static void exchange(void) {
    const int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Request requests[4];
    MPI_Irecv(halo[0], cells, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(halo[1], cells, MPI_DOUBLE, right, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(field, cells, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(field, 8, MPI_DOUBLE, left, 2, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

static double residual(void) {
    double value = rank;
    MPI_Group everyone;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Comm_create(MPI_COMM_WORLD, everyone, &comm);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Comm_free(&comm);
    return value;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double value = 0;
    for (int step = 0; step < steps; ++step) {
        compute(step);
        exchange();
        if (step % 4 == 3) value = residual();
    }
    if (rank == 0) printf("residual: %g\n", value);
    return MPI_Finalize();
}
