// Collectives on three ranks. Each section has a communicator with its name. An int is 4 bytes.
#include "scenario.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define PERSISTENT(name) MPIX_##name##_init
#else
#define PERSISTENT(name) MPI_##name##_init
#endif

static int rank, out[64], in[64];
static const int counts[] = {1, 2, 3}, offsets[] = {0, 8, 16};

static MPI_Comm named(const char* name) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, name);
    return comm;
}

static void plain(MPI_Comm comm) {
    const int own[] = {rank + 1, rank + 1, rank + 1};
    const int ones[] = {1, 1, 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    MPI_Gatherv(out, rank + 1, MPI_INT, in, rank == 1 ? counts : NULL, offsets, MPI_INT, 1, comm);
    MPI_Scatterv(out, rank == 1 ? counts : NULL, offsets, MPI_INT, in, rank + 1, MPI_INT, 1, comm);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, comm);
    MPI_Alltoallv(out, counts, offsets, MPI_INT, in, own, offsets, MPI_INT, comm);
    static _Alignas(double) char given[24], taken[24];
    MPI_Alltoallw(given, ones, offsets, types, taken, ones, offsets, own_types, comm);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, comm);
    MPI_Exscan(out, in, 2, MPI_INT, MPI_SUM, comm);
    MPI_Comm_free(&comm);
}

// The arguments that MPI ignores are null.
static void in_place(MPI_Comm comm) {
    const MPI_Datatype none = MPI_DATATYPE_NULL;
    if (rank == 0) {
        MPI_Gather(MPI_IN_PLACE, 99, none, in, 2, MPI_INT, 0, comm);
        MPI_Scatterv(out, counts, offsets, MPI_INT, MPI_IN_PLACE, 99, none, 0, comm);
    } else {
        MPI_Gather(out, 2, MPI_INT, NULL, 99, none, 0, comm);
        MPI_Scatterv(NULL, NULL, NULL, none, in, rank + 1, MPI_INT, 0, comm);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 99, none, in, counts, offsets, MPI_INT, comm);
    MPI_Alltoall(MPI_IN_PLACE, 99, none, in, 2, MPI_INT, comm);
    MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, comm);
    MPI_Comm_free(&comm);
}

static void line(void) {
    const int length = 3, periodic = 0;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &length, &periodic, 0, &comm);
    MPI_Comm_set_name(comm, "line");
    MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, comm);
    // One int goes down the line, and two go up.
    const int taken[] = {2, 1};
    MPI_Ineighbor_alltoallv(out, counts, offsets, MPI_INT, in, taken, offsets, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

// Rank 0 sends to the other two.
static void star(void) {
    const int centre = 0, tips[] = {1, 2};
    MPI_Comm comm;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank == 0 ? 0 : 1, &centre, MPI_UNWEIGHTED,
                                   rank == 0 ? 2 : 0, tips, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
    MPI_Comm_set_name(comm, "star");
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, comm);
    MPI_Comm_free(&comm);
}

static void persistent(MPI_Comm comm) {
#if defined(OPEN_MPI) || MPI_VERSION >= 4
    MPI_Request requests[2];
    PERSISTENT(Bcast)(out, 3, MPI_INT, 2, comm, MPI_INFO_NULL, &requests[0]);
    PERSISTENT(Allgather)(&rank, 1, MPI_INT, in, 1, MPI_INT, comm, MPI_INFO_NULL, &requests[1]);
    for (int step = 0; step < 2; ++step) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
#endif
    MPI_Comm_free(&comm);
}

// Ranks 0 and 1 face rank 2.
static void inter(void) {
    MPI_Comm half, comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &comm);
    MPI_Comm_set_name(comm, "inter");
    const int from_1[] = {MPI_PROC_NULL, MPI_ROOT, 1};
    MPI_Bcast(out, 3, MPI_INT, from_1[rank], comm);
    MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, rank == 2 ? MPI_ROOT : 0, comm);
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, comm);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&half);
}

int main(void) {
    MPI_Init(NULL, NULL);
    rank = world_rank();
    plain(named("plain"));
    in_place(named("in place"));
    line();
    star();
    persistent(named("persistent"));
    inter();
    return MPI_Finalize();
}
