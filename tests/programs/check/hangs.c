// Jobs that never end. Each rank makes the file ready.RANK just before its last call.
#include <unistd.h>

#include "scenario.h"

enum { large = 1 << 20 };
static char out[large], in[8][large];
static int rank, size;

static void ready(void) {
    char name[32];
    snprintf(name, sizeof name, "ready.%d", rank);
    fclose(fopen(name, "w"));
}

static void receive_from(int source, int tag, MPI_Comm comm) {
    ready();
    MPI_Recv(in[0], large, MPI_CHAR, source, tag, comm, MPI_STATUS_IGNORE);
}

static void compute(void) {
    ready();
    for (;;) pause();
}

static void ring(void) {
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    // An earlier message on the same channel is no reason to think that another is on its way.
    const int own = size - 1 - rank, next = (own + 1) % size;
    MPI_Sendrecv(out, 1, MPI_CHAR, (own + size - 1) % size, 5, in[0], 1, MPI_CHAR, next, 5, reversed,
                 MPI_STATUS_IGNORE);
    receive_from(next, 5, reversed);
}

static void waitall(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (rank == 1) {
        MPI_Send(out, 1, MPI_CHAR, 0, 21, MPI_COMM_WORLD);
        receive_from(0, MPI_ANY_TAG, MPI_COMM_WORLD);
    }
    for (int i = 0; i < 2; ++i)
        MPI_Irecv(in[i], 1, MPI_CHAR, 1, 21, MPI_COMM_WORLD, &requests[i]);  // one too many
    ready();
    MPI_Waitall(2, requests, statuses);
}

// Rank 1 waits for rank 0, which waits for rank 1 or for `other`.
static void waitany(int other) {
    MPI_Request requests[2];
    int index = 0;
    if (rank == 1) receive_from(0, 0, MPI_COMM_WORLD);
    if (rank == 2) compute();
    MPI_Irecv(in[0], 1, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in[1], 1, MPI_CHAR, other, 2, MPI_COMM_WORLD, &requests[1]);
    ready();
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
}

// Rank 0 holds many requests with rank 1, which waits for it; but all that it lacks is slow rank 2's message.
static void innocent(void) {
    static char buffer[large + MPI_BSEND_OVERHEAD];
    MPI_Request requests[9];
    MPI_Status statuses[9];
    if (rank == 2) compute();
    if (rank == 1) {
        MPI_Send(out, 1, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
        MPI_Irecv(in[1], 1, MPI_CHAR, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[0]);
        MPI_Recv(in[2], 1, MPI_CHAR, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive_from(0, 99, MPI_COMM_WORLD);
    }
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Irecv(in[0], 1, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &requests[0]);  // was sent
    MPI_Issend(out, 1, MPI_CHAR, 1, 2, MPI_COMM_WORLD, &requests[1]);   // has its receive
    MPI_Issend(out, 1, MPI_CHAR, 1, 3, MPI_COMM_WORLD, &requests[2]);   // was received
    MPI_Ibsend(out, large, MPI_CHAR, 1, 4, MPI_COMM_WORLD, &requests[3]);
    MPI_Isend(out, 1, MPI_CHAR, 1, 5, MPI_COMM_WORLD, &requests[4]);
    MPI_Irecv(in[1], 1, MPI_CHAR, MPI_ANY_SOURCE, 6, MPI_COMM_WORLD, &requests[5]);
    MPI_Irecv(in[2], 1, MPI_CHAR, 1, 7, MPI_COMM_WORLD, &requests[6]);
    MPI_Cancel(&requests[6]);
    MPI_Irecv(in[3], 1, MPI_CHAR, 2, 8, MPI_COMM_WORLD, &requests[7]);
    MPI_Issend(out, 1, MPI_CHAR, 1, 3, MPI_COMM_WORLD, &requests[8]);  // unreceived, but not waited for
    ready();
    MPI_Waitall(8, requests, statuses);
}

int main(int argc, char** argv) {
    const char* name = argv[1];
    int provided = 0;
    MPI_Init_thread(&argc, &argv, is(name, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    rank = world_rank();
    MPI_Barrier(MPI_COMM_WORLD);

    if (is(name, "ring") || is(name, "threads")) ring();
    if (is(name, "waitall")) waitall();
    if (is(name, "waitany")) waitany(size - 1);
    if (is(name, "innocent")) innocent();
    if (is(name, "wildcard")) receive_from(rank == 0 ? MPI_ANY_SOURCE : 0, 0, MPI_COMM_WORLD);
    if (rank == 1 && (is(name, "barrier") || is(name, "bcast") || is(name, "finalize")))
        receive_from(0, 0, MPI_COMM_WORLD);
    if (rank == 2) compute();
    ready();
    if (is(name, "sends")) MPI_Send(out, large, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
    if (is(name, "bcast")) MPI_Bcast(out, 1, MPI_CHAR, size - 1, MPI_COMM_WORLD);
    if (is(name, "mismatch") && rank == 1) MPI_Allreduce(out, in[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (!is(name, "finalize")) MPI_Barrier(MPI_COMM_WORLD);  // the last barrier
    MPI_Finalize();
}
