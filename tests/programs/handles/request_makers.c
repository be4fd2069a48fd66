// Each call of MPI 3 that makes a request, on 2 ranks.
#include "scenario.h"

static int leaking, peer, a[4], b[4];
static const int ones[2] = {1, 1}, steps[2] = {0, 1}, bytes[2] = {0, sizeof(int)};
static const MPI_Aint offsets[2] = {0, sizeof(int)};
static MPI_Request r;

#define T MPI_INT
#define ONE(buffer) buffer, 1, T

static void settle(void) {
    await(r);
    TIDY(MPI_Wait(&r, MPI_STATUS_IGNORE));
}

static void receive(int tag) {
    MPI_Recv(ONE(b), peer, tag, WORLD, MPI_STATUS_IGNORE);
    settle();
}

static MPI_Request post(int tag) {
    MPI_Request posted;
    MPI_Irecv(ONE(b), peer, tag, WORLD, &posted);
    MPI_Barrier(WORLD);
    return posted;
}

static void point_to_point(void) {
    MPI_Isend(ONE(a), peer, 1, WORLD, &r);  // expect[leak]: request-leak x2
    receive(1);
    MPI_Issend(ONE(a), peer, 2, WORLD, &r);  // expect[leak]: request-leak x2
    receive(2);
    MPI_Ibsend(ONE(a), peer, 3, WORLD, &r);  // expect[leak]: request-leak x2
    receive(3);
    MPI_Request posted = post(4);
    MPI_Irsend(ONE(a), peer, 4, WORLD, &r);  // expect[leak]: request-leak x2
    MPI_Wait(&posted, MPI_STATUS_IGNORE);
    settle();
    MPI_Irecv(ONE(b), peer, 5, WORLD, &r);  // expect[leak]: request-leak x2
    MPI_Send(ONE(a), peer, 5, WORLD);
    settle();

    MPI_Message message;
    MPI_Bsend(ONE(a), peer, 6, WORLD);
    MPI_Mprobe(peer, 6, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(ONE(b), &message, &r);  // expect[leak]: request-leak x2
    settle();
}

static void send_twice(int tag) {
    for (int round = 0; round < 2; ++round) {
        MPI_Request posted = post(tag);
        MPI_Start(&r);
        MPI_Wait(&posted, MPI_STATUS_IGNORE);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    }
    TIDY(MPI_Request_free(&r));
}

static void persistent(void) {
    MPI_Send_init(ONE(a), peer, 11, WORLD, &r);  // expect[leak]: persistent-request-leak x2
    send_twice(11);
    MPI_Ssend_init(ONE(a), peer, 12, WORLD, &r);  // expect[leak]: persistent-request-leak x2
    send_twice(12);
    MPI_Bsend_init(ONE(a), peer, 13, WORLD, &r);  // expect[leak]: persistent-request-leak x2
    send_twice(13);
    MPI_Rsend_init(ONE(a), peer, 14, WORLD, &r);  // expect[leak]: persistent-request-leak x2
    send_twice(14);
    MPI_Recv_init(ONE(b), peer, 15, WORLD, &r);  // expect[leak]: persistent-request-leak x2
    for (int round = 0; round < 2; ++round) {
        MPI_Startall(1, &r);
        MPI_Send(ONE(a), peer, 15, WORLD);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    }
    TIDY(MPI_Request_free(&r));
}

#define SETTLE(call) (call, settle())
#define EACH(buffer) buffer, ones, steps, T

static void collectives(void) {
    static const MPI_Datatype ts[2] = {T, T};
    const MPI_Comm c = WORLD;
    SETTLE(MPI_Ibarrier(c, &r));                                    // expect[leak]: request-leak x2
    SETTLE(MPI_Ibcast(ONE(a), 0, c, &r));                           // expect[leak]: request-leak x2
    SETTLE(MPI_Igather(ONE(a), ONE(b), 0, c, &r));                  // expect[leak]: request-leak x2
    SETTLE(MPI_Igatherv(ONE(a), EACH(b), 0, c, &r));                // expect[leak]: request-leak x2
    SETTLE(MPI_Iscatter(ONE(a), ONE(b), 0, c, &r));                 // expect[leak]: request-leak x2
    SETTLE(MPI_Iscatterv(EACH(a), ONE(b), 0, c, &r));               // expect[leak]: request-leak x2
    SETTLE(MPI_Iallgather(ONE(a), ONE(b), c, &r));                  // expect[leak]: request-leak x2
    SETTLE(MPI_Iallgatherv(ONE(a), EACH(b), c, &r));                // expect[leak]: request-leak x2
    SETTLE(MPI_Ialltoall(ONE(a), ONE(b), c, &r));                   // expect[leak]: request-leak x2
    SETTLE(MPI_Ialltoallv(EACH(a), EACH(b), c, &r));                // expect[leak]: request-leak x2
    MPI_Ialltoallw(a, ones, bytes, ts, b, ones, bytes, ts, c, &r);  // expect[leak]: request-leak x2
    settle();
    SETTLE(MPI_Ireduce(a, ONE(b), MPI_SUM, 0, c, &r));             // expect[leak]: request-leak x2
    SETTLE(MPI_Iallreduce(a, ONE(b), MPI_SUM, c, &r));             // expect[leak]: request-leak x2
    SETTLE(MPI_Ireduce_scatter(a, b, ones, T, MPI_SUM, c, &r));    // expect[leak]: request-leak x2
    SETTLE(MPI_Ireduce_scatter_block(a, ONE(b), MPI_SUM, c, &r));  // expect[leak]: request-leak x2
    SETTLE(MPI_Iscan(a, ONE(b), MPI_SUM, c, &r));                  // expect[leak]: request-leak x2
    SETTLE(MPI_Iexscan(a, ONE(b), MPI_SUM, c, &r));                // expect[leak]: request-leak x2
}

static void neighbourhood(void) {
    static const MPI_Datatype ts[2] = {T, T};
    const MPI_Aint* at = offsets;
    MPI_Comm c;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &peer, ones, 1, &peer, ones, MPI_INFO_NULL, 0, &c);
    SETTLE(MPI_Ineighbor_allgather(ONE(a), ONE(b), c, &r));            // expect[leak]: request-leak x2
    SETTLE(MPI_Ineighbor_allgatherv(ONE(a), EACH(b), c, &r));          // expect[leak]: request-leak x2
    SETTLE(MPI_Ineighbor_alltoall(ONE(a), ONE(b), c, &r));             // expect[leak]: request-leak x2
    SETTLE(MPI_Ineighbor_alltoallv(EACH(a), EACH(b), c, &r));          // expect[leak]: request-leak x2
    MPI_Ineighbor_alltoallw(a, ones, at, ts, b, ones, at, ts, c, &r);  // expect[leak]: request-leak x2
    settle();
    MPI_Comm_free(&c);
}

static void duplicate(void) {
    MPI_Comm copy;
    MPI_Comm_idup(WORLD, &copy, &r);  // expect[leak]: request-leak x2
    settle();
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

#define THERE(offset) peer, offset, 1, T

static void one_sided(void) {
    int* memory;
    MPI_Win w;
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &w);
    MPI_Win_lock_all(0, w);
    SETTLE(MPI_Rput(ONE(a), THERE(0), w, &r));                      // expect[leak]: request-leak x2
    SETTLE(MPI_Rget(ONE(b), THERE(1), w, &r));                      // expect[leak]: request-leak x2
    SETTLE(MPI_Raccumulate(ONE(a), THERE(2), MPI_SUM, w, &r));      // expect[leak]: request-leak x2
    MPI_Rget_accumulate(ONE(a), ONE(b), THERE(3), MPI_SUM, w, &r);  // expect[leak]: request-leak x2
    settle();
    MPI_Win_unlock_all(w);
    MPI_Win_free(&w);
}

// MPICH's I/O requests advance only inside Wait and Test.
#ifdef MPICH
#undef SETTLE
#define SETTLE(call) (call, TIDY(MPI_Wait(&r, MPI_STATUS_IGNORE)))
#endif

static void files(void) {
    MPI_File f;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &f);
    SETTLE(MPI_File_iwrite(f, ONE(a), &r));            // expect[leak]: request-leak x2
    SETTLE(MPI_File_iwrite_at(f, 32, ONE(a), &r));     // expect[leak]: request-leak x2
    SETTLE(MPI_File_iwrite_all(f, ONE(a), &r));        // expect[leak]: request-leak x2
    SETTLE(MPI_File_iwrite_at_all(f, 0, ONE(a), &r));  // expect[leak]: request-leak x2
    SETTLE(MPI_File_iwrite_shared(f, ONE(a), &r));     // expect[leak]: request-leak x2
    SETTLE(MPI_File_iread(f, ONE(b), &r));             // expect[leak]: request-leak x2
    SETTLE(MPI_File_iread_at(f, 0, ONE(b), &r));       // expect[leak]: request-leak x2
    SETTLE(MPI_File_iread_all(f, ONE(b), &r));         // expect[leak]: request-leak x2
    SETTLE(MPI_File_iread_at_all(f, 0, ONE(b), &r));   // expect[leak]: request-leak x2
    SETTLE(MPI_File_iread_shared(f, ONE(b), &r));      // expect[leak]: request-leak x2
    MPI_File_close(&f);
}

int main(int argc, char** argv) {
    static char buffer[1 << 16];
    MPI_Init(&argc, &argv);
    MPI_Buffer_attach(buffer, sizeof buffer);
    leaking = leaks(argc, argv);
    peer = 1 - world_rank();
    point_to_point();
    persistent();
    collectives();
    neighbourhood();
    duplicate();
    one_sided();
    files();
    MPI_Finalize();
    return 0;
}
