// Partitioned communication and persistent collectives, on 2 ranks.
#include "scenario.h"

static int leaking, a[4], b[4];
static const int ones[2] = {1, 1}, steps[2] = {0, 1}, bytes[2] = {0, sizeof(int)};
static MPI_Request r;

#define T MPI_INT
#define ONE(buffer) buffer, 1, T
#define EACH(buffer) buffer, ones, steps, T
#define EACH_TYPED(buffer) buffer, ones, bytes, types
#define END WORLD, MPI_INFO_NULL, &r
#define RUN(call) (call, run_twice())

static void run_twice(void) {
    for (int round = 0; round < 2; ++round) {
        MPI_Start(&r);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    }
    TIDY(MPI_Request_free(&r));
}

static void collectives(void) {
    static const MPI_Datatype types[2] = {T, T};
    const MPI_Op op = MPI_SUM;
    RUN(MPI_Barrier_init(END));                                  // expect[leak]: persistent-request-leak x2
    RUN(MPI_Bcast_init(ONE(a), 0, END));                         // expect[leak]: persistent-request-leak x2
    RUN(MPI_Gather_init(ONE(a), ONE(b), 0, END));                // expect[leak]: persistent-request-leak x2
    RUN(MPI_Gatherv_init(ONE(a), EACH(b), 0, END));              // expect[leak]: persistent-request-leak x2
    RUN(MPI_Scatter_init(ONE(a), ONE(b), 0, END));               // expect[leak]: persistent-request-leak x2
    RUN(MPI_Scatterv_init(EACH(a), ONE(b), 0, END));             // expect[leak]: persistent-request-leak x2
    RUN(MPI_Allgather_init(ONE(a), ONE(b), END));                // expect[leak]: persistent-request-leak x2
    RUN(MPI_Allgatherv_init(ONE(a), EACH(b), END));              // expect[leak]: persistent-request-leak x2
    RUN(MPI_Alltoall_init(ONE(a), ONE(b), END));                 // expect[leak]: persistent-request-leak x2
    RUN(MPI_Alltoallv_init(EACH(a), EACH(b), END));              // expect[leak]: persistent-request-leak x2
    RUN(MPI_Alltoallw_init(EACH_TYPED(a), EACH_TYPED(b), END));  // expect[leak]: persistent-request-leak x2
    RUN(MPI_Reduce_init(a, ONE(b), op, 0, END));                 // expect[leak]: persistent-request-leak x2
    RUN(MPI_Allreduce_init(a, ONE(b), op, END));                 // expect[leak]: persistent-request-leak x2
    RUN(MPI_Reduce_scatter_init(a, b, ones, T, op, END));        // expect[leak]: persistent-request-leak x2
    RUN(MPI_Reduce_scatter_block_init(a, ONE(b), op, END));      // expect[leak]: persistent-request-leak x2
    RUN(MPI_Scan_init(a, ONE(b), op, END));                      // expect[leak]: persistent-request-leak x2
    RUN(MPI_Exscan_init(a, ONE(b), op, END));                    // expect[leak]: persistent-request-leak x2
}

static void partitioned(void) {
    if (world_rank() == 0) {
        MPI_Psend_init(a, 2, 2, T, 1, 7, END);  // expect[leak]: persistent-request-leak
        MPI_Start(&r);
        MPI_Pready(0, r);
        MPI_Pready(1, r);
    } else {
        MPI_Precv_init(b, 2, 2, T, 0, 7, END);  // expect[leak]: persistent-request-leak
        MPI_Start(&r);
    }
    MPI_Wait(&r, MPI_STATUS_IGNORE);
    TIDY(MPI_Request_free(&r));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    leaking = leaks(argc, argv);
    collectives();
    partitioned();
    MPI_Finalize();
    return 0;
}
