// Blocking messages, collectives and communicators, on 4 ranks. The message with tag T holds T integers.
#include "scenario.h"

#define T MPI_INT

static int rank, a[64], b[64];

static void messages(void) {
    static char buffer[4096];
    const int next = (rank + 1) % 4, previous = (rank + 3) % 4;
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Request ready = MPI_REQUEST_NULL;
    if (rank == 1) MPI_Irecv(a, 4, T, 0, 4, WORLD, &ready);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Send(a, 1, T, 1, 1, WORLD);
        MPI_Ssend(a, 2, T, 1, 2, WORLD);
        MPI_Bsend(a, 3, T, 1, 3, WORLD);
        MPI_Rsend(a, 4, T, 1, 4, WORLD);
    } else if (rank == 1) {
        MPI_Status status;
        MPI_Message message;
        MPI_Recv(b, 64, T, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Probe(0, 2, WORLD, &status);
        MPI_Recv(b, 64, T, 0, 2, WORLD, &status);
        MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(b, 64, T, &message, MPI_STATUS_IGNORE);
        MPI_Wait(&ready, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv(a, 5, T, next, 5, b, 64, T, previous, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(a, 6, T, previous, 6, next, 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(a, 1, T, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(b, 1, T, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);

    MPI_Datatype strided;
    MPI_Type_vector(7, 1, 2, T, &strided);
    MPI_Type_commit(&strided);
    if (rank == 2) MPI_Send(a, 1, strided, 3, 7, WORLD);
    if (rank == 3) MPI_Recv(b, 2, strided, 2, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
}

static void collectives(void) {
    const int counts[4] = {1, 2, 3, 4}, starts[4] = {0, 4, 8, 12}, bytes[4] = {0, 16, 32, 48};
    const int mine = counts[rank], each[4] = {mine, mine, mine, mine};
    const MPI_Datatype types[4] = {T, T, T, T};
    MPI_Bcast(a, 3, T, 1, WORLD);
    MPI_Gather(a, 2, T, b, 2, T, 1, WORLD);
    MPI_Gatherv(a, mine, T, b, counts, starts, T, 1, WORLD);
    MPI_Scatter(a, 2, T, b, 2, T, 1, WORLD);
    MPI_Scatterv(a, counts, starts, T, b, mine, T, 1, WORLD);
    MPI_Allgather(a, 2, T, b, 2, T, WORLD);
    MPI_Allgatherv(a, mine, T, b, counts, starts, T, WORLD);
    MPI_Alltoall(a, 2, T, b, 2, T, WORLD);
    MPI_Alltoallv(a, counts, starts, T, b, each, starts, T, WORLD);
    MPI_Alltoallw(a, counts, bytes, types, b, each, bytes, types, WORLD);
    MPI_Reduce(a, b, 3, T, MPI_SUM, 1, WORLD);
    MPI_Allreduce(a, b, 3, T, MPI_SUM, WORLD);
    MPI_Reduce_scatter(a, b, counts, T, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(a, b, 2, T, MPI_SUM, WORLD);
    MPI_Scan(a, b, 3, T, MPI_SUM, WORLD);
    MPI_Exscan(a, b, 3, T, MPI_SUM, WORLD);
}

static void communicators(void) {
    MPI_Comm half, copy;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    MPI_Comm_set_name(half, rank % 2 ? "odd" : "even");
    MPI_Comm_dup(half, &copy);
    MPI_Comm_set_name(copy, rank % 2 ? "odd copy" : "even copy");
    if (rank >= 2) MPI_Send(a, 8, T, 1, 8, copy);
    if (rank < 2) MPI_Recv(b, 8, T, 0, 8, copy, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&half);

    MPI_Comm_dup(WORLD, &copy);
    if (rank == 3) MPI_Send(a, 9, T, 0, 9, copy);
    if (rank == 0) MPI_Recv(b, 9, T, 3, 9, copy, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    rank = world_rank();
    for (int i = 0; i < 64; ++i) a[i] = rank * 100 + i;
    messages();
    collectives();
    communicators();
    int sum = 0;
    for (int i = 0; i < 64; ++i) sum += b[i];
    printf("%d: %d\n", rank, sum);
    return MPI_Finalize();
}
