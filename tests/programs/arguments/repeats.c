// Calls that repeat, word for word, while what their arguments mean changes. On 2 ranks.
#include "scenario.h"

enum { rounds = 4, repeats = 5 };
static int in[rounds], out[rounds];

static void add(void* from, void* into, int* count, MPI_Datatype* type) {}

// MPI gives each round's handles the values of the round before.
static void with_new_handles(int round) {
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Op op;
    MPI_Type_contiguous(round + 1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Comm_split(WORLD, 0, round % 2 ? -world_rank() : world_rank(), &comm);
    MPI_Op_create(add, 1, &op);
    int rank;
    MPI_Comm_rank(comm, &rank);
    for (int step = 0; step < repeats; step++) {
        if (rank == 0) MPI_Send(out, 1, type, 1, 0, comm);
        if (rank == 1) MPI_Recv(in, 1, type, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Request requests[2];
        MPI_Irecv(in, 1, type, 0, 1, SELF, &requests[0]);
        MPI_Isend(out, 1, type, 0, 1, SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(out, in, 1, type, op, comm);
    }
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);
    MPI_Type_free(&type);
}

static void with_faults(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int step = 0; step < 2 * repeats; step++) {
        const int tag = step < repeats ? 0 : -7;
        MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, tag, WORLD);  // expect[faults]: invalid-argument x10
    }
}

static void with_leaks(void) {
    for (int step = 0; step < repeats; step++) {
        MPI_Request request;
        MPI_Ibarrier(WORLD, &request);  // expect[leaks]: request-leak x10
        await(request);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int round = 0; is(argv[1], "handles") && round < rounds; round++) with_new_handles(round);
    if (is(argv[1], "faults")) with_faults();
    if (is(argv[1], "leaks")) with_leaks();
    return MPI_Finalize();
}
