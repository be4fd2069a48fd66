// Buffers that are misused while an operation has them. The cases are the values of MPITRACE_CHECKS. One
// rank.
#include "scenario.h"

// clang-format off
#define IGNORE MPI_STATUS_IGNORE
static int a[64], b[64], c[64];
static MPI_Request r[4];

static void feed(int tag, int count) { MPI_Send(c, count, MPI_INT, 0, tag, SELF); }
static void drain(int tag) { MPI_Recv(b, 64, MPI_INT, 0, tag, SELF, IGNORE); }

static void overlaps(void) {
    MPI_Irecv(a, 8, MPI_INT, 0, 1, SELF, &r[0]);  // the earlier receive
    MPI_Irecv(a + 7, 8, MPI_INT, 0, 2, SELF, &r[1]);  // expect: buffer-overlap
    feed(1, 8);
    feed(2, 8);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);

    MPI_Isend(a, 4, MPI_INT, 0, 1, SELF, &r[0]);
    MPI_Sendrecv(c, 1, MPI_INT, 0, 2, a + 3, 1, MPI_INT, 0, 2, SELF, IGNORE);  // expect: buffer-overlap
    drain(1);
    MPI_Wait(&r[0], IGNORE);

    // MPICH aborts if the bytes that it copies overlap, so here the message is shorter than its room.
    MPI_Sendrecv(a + 3, 1, MPI_INT, 0, 0, a, 4, MPI_INT, 0, 0, SELF, IGNORE);  // expect: buffer-overlap

    MPI_Datatype column, twice;
    MPI_Type_vector(8, 1, 8, MPI_INT, &column);
    MPI_Type_vector(2, 2, 1, MPI_INT, &twice);
    MPI_Type_commit(&column);
    MPI_Type_commit(&twice);
    MPI_Recv_init(a + 2, 1, column, 0, 1, SELF, &r[0]);  // expect: buffer-overlap
    MPI_Type_free(&column);
    MPI_Irecv(a + 40, 8, MPI_INT, 0, 2, SELF, &r[1]);
    MPI_Start(&r[0]);  // makes it live
    feed(1, 8);
    feed(2, 8);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    MPI_Request_free(&r[0]);
    MPI_Sendrecv(c, 4, MPI_INT, 0, 0, a, 1, twice, 0, 0, SELF, IGNORE);  // expect: invalid-argument
    MPI_Type_free(&twice);
}

static void changes(void) {
    for (int turn = 0; turn < 2; ++turn) {
        a[0] = turn + 1;
        MPI_Isend(a, 1, MPI_INT, 0, 0, SELF, &r[turn]);  // expect[full]: buffer-modified
    }
    drain(0);
    drain(0);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);  // finds the change

    MPI_Send_init(a, 8, MPI_INT, 0, 0, SELF, &r[0]);  // expect[full]: buffer-modified
    for (int turn = 0; turn < 100; ++turn) {
        a[7] = turn;
        MPI_Start(&r[0]);
        drain(0);
        if (turn == 99) a[7] = -1;
        MPI_Wait(&r[0], IGNORE);
    }
    MPI_Request_free(&r[0]);

    MPI_Iallreduce(a, b, 4, MPI_INT, MPI_SUM, SELF, &r[0]);  // expect[full]: buffer-modified
    ++a[3];
    MPI_Wait(&r[0], IGNORE);
}

static void post(void) {
    int local = 0;
    MPI_Isend(&local, 1, MPI_INT, 0, 0, SELF, &r[0]);  // expect: buffer-out-of-scope
    drain(0);
}

// Its frame covers the place of the one that has returned.
static void finish(void) {
    volatile char room[4096];
    room[0] = 0;
    MPI_Wait(&r[0], IGNORE);
}

static void one_sided(void) {
    MPI_Win window;
    int* memory = NULL;
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, SELF, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Get(a, 2, MPI_INT, 0, 0, 2, MPI_INT, window);
    MPI_Put(a + 1, 2, MPI_INT, 0, 4, 2, MPI_INT, window);  // expect: buffer-overlap
    MPI_Put(b, 2, MPI_INT, 0, 8, 2, MPI_INT, window);  // expect[full]: buffer-modified
    ++b[1];
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    overlaps();
    changes();
    post();
    finish();
    one_sided();
    return MPI_Finalize();
}
