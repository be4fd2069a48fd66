// A correct program for 2 ranks, whose buffers only look misused.
#include <complex.h>
#include <stddef.h>
#include <sys/mman.h>

#include "scenario.h"

// clang-format off
#define IGNORE MPI_STATUS_IGNORE
static int a[64], b[64], peer;
static MPI_Request r[8];

static void exchange(void* out, int count, MPI_Datatype type) {
    MPI_Sendrecv_replace(out, count, type, peer, 0, peer, 0, WORLD, IGNORE);
}

static void interleaved(void) {
    MPI_Datatype column;
    MPI_Type_vector(8, 1, 8, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(a, 1, column, peer, 0, WORLD, &r[0]);
    MPI_Irecv(a + 1, 1, column, peer, 1, WORLD, &r[1]);
    MPI_Isend(a + 2, 1, column, peer, 0, WORLD, &r[2]);
    MPI_Isend(a + 2, 1, column, peer, 1, WORLD, &r[3]);
    ++a[11];
    MPI_Waitall(4, r, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
}

static void not_live(void) {
    MPI_Isend(a, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[0]);
    MPI_Irecv(a, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[1]);
    MPI_Send_init(a, 8, MPI_INT, peer, 0, WORLD, &r[2]);
    ++a[0];
    MPI_Start(&r[2]);
    MPI_Recv(b, 8, MPI_INT, peer, 0, WORLD, IGNORE);
    await(r[2]);
    exchange(a, 8, MPI_INT);
    MPI_Waitall(3, r, MPI_STATUSES_IGNORE);
    ++a[1];
    MPI_Request_free(&r[2]);

    MPI_Isend(a, 1, MPI_INT, peer, 0, WORLD, &r[0]);
    MPI_Request_free(&r[0]);
    MPI_Recv(b, 1, MPI_INT, peer, 0, WORLD, IGNORE);
    MPI_Barrier(WORLD);
    exchange(a, 1, MPI_INT);
}

// Small sends can share one value, so nothing tells which of them a wait is for.
static void double_buffered(void) {
    r[1] = MPI_REQUEST_NULL;
    for (int turn = 0; turn < 6; ++turn) {
        a[turn % 2] = turn;
        MPI_Isend(a + turn % 2, 1, MPI_INT, peer, 0, WORLD, &r[0]);
        MPI_Recv(b, 1, MPI_INT, peer, 0, WORLD, IGNORE);
        const MPI_Request newer = r[0];
        r[0] = r[1];
        r[1] = newer;
        MPI_Wait(&r[0], IGNORE);
    }
    MPI_Wait(&r[1], IGNORE);
}

static void post_from(const int* callers) { MPI_Isend(callers, 1, MPI_INT, peer, 0, WORLD, &r[0]); }

static void variables(void) {
    int mine = 1;
    post_from(&mine);
    MPI_Recv(b, 1, MPI_INT, peer, 0, WORLD, IGNORE);
    MPI_Wait(&r[0], IGNORE);

    struct { double x, y, z; int tag; } point = {0};
    union { int whole; float real; } either = {0};
    double complex wave = 0;
    unsigned long long wide = 0;
    _Alignas(8) char storage[32] = "";
    int grid[4][4] = {{0}};
    enum { red } colour = red;
    exchange(&point.x, 3, MPI_DOUBLE);
    exchange(&point, sizeof point, MPI_BYTE);
    exchange(&point, sizeof point, MPI_CHAR);
    exchange(&either.whole, 1, MPI_FLOAT);
    exchange(&wave, 2, MPI_DOUBLE);
    exchange(&wide, 1, MPI_LONG);
    exchange(storage, 4, MPI_DOUBLE);
    exchange(grid[1], 12, MPI_INT);
    exchange(&colour, 1, MPI_INT);
    exchange(grid[0] + 16, 0, MPI_DOUBLE);

    // One datatype can lead from one variable to another.
    MPI_Aint places[2];
    MPI_Datatype both;
    MPI_Get_address(&mine, &places[0]);
    MPI_Get_address(&wave, &places[1]);
    places[1] -= places[0];
    places[0] = 0;
    MPI_Type_create_struct(2, (int[]){1, 2}, places, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &both);
    MPI_Type_commit(&both);
    exchange(&mine, 1, both);
    MPI_Type_free(&both);

    // So can a displacement lead back into the variable, from its end or from outside.
    MPI_Allgatherv(&mine, 1, MPI_INT, grid[0] + 16, (int[]){1, 1}, (int[]){-16, -1}, MPI_INT, WORLD);
    MPI_Allgatherv(&mine, 1, MPI_INT, (int*)((size_t)grid - 400), (int[]){1, 1}, (int[]){100, 115}, MPI_INT, WORLD);
    { double first[8] = {0}; exchange(first, 8, MPI_DOUBLE); }
    { int second[40] = {0}; exchange(second, 40, MPI_INT); }
}

static void heap(void) {
    for (int count = 1; count < 100000; count *= 7) {
        int* out = calloc(count, sizeof *out);
        int* in = malloc(count * sizeof *in);
        MPI_Irecv(in, count, MPI_INT, peer, 0, WORLD, &r[0]);
        MPI_Isend(out + count / 2, count - count / 2, MPI_INT, peer, 0, WORLD, &r[1]);
        free(malloc(count));
        MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
        free(in);
        free(out);
    }
}

static void one_sided(void) {
    MPI_Win window;
    int* memory = NULL;
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    MPI_Put(a, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
    MPI_Win_flush_local(peer, window);
    ++a[0];
    MPI_Rput(a, 1, MPI_INT, peer, 1, 1, MPI_INT, window, &r[0]);
    MPI_Win_flush_all(window);
    ++a[0];
    MPI_Wait(&r[0], IGNORE);
    MPI_Rget(a, 1, MPI_INT, peer, 2, 1, MPI_INT, window, &r[0]);
    MPI_Wait(&r[0], IGNORE);
    MPI_Put(a, 1, MPI_INT, peer, 3, 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
    ++a[0];
    MPI_Win_free(&window);
}

// MPI has read these before they are closed, so only a check could fault.
static void unreadable(void) {
    enum { page = 1 << 16 };
    char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Isend(pages + page - 8, 16, MPI_CHAR, peer, 0, WORLD, &r[0]);
    MPI_Recv(b, 16, MPI_CHAR, peer, 0, WORLD, IGNORE);
    MPI_Barrier(WORLD);
    mprotect(pages + page, page, PROT_NONE);
    MPI_Wait(&r[0], IGNORE);
    MPI_Irecv(pages + page, 16, MPI_CHAR, peer, 9, WORLD, &r[0]);
    MPI_Ibcast(pages + page + 16, 16, MPI_CHAR, 0, SELF, &r[1]);
    MPI_Cancel(&r[0]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    munmap(pages, 2 * page);

    // The same on the heap, where a page is otherwise taken to stay readable.
    char* block = aligned_alloc(page, page);
    MPI_Isend(memset(block, 0, 16), 16, MPI_CHAR, peer, 0, WORLD, &r[0]);
    MPI_Recv(b, 16, MPI_CHAR, peer, 0, WORLD, IGNORE);
    MPI_Barrier(WORLD);
    mprotect(block, page, PROT_NONE);
    MPI_Wait(&r[0], IGNORE);
    mprotect(block, page, PROT_READ | PROT_WRITE);
    free(block);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    peer = 1 - world_rank();
    interleaved();
    not_live();
    double_buffered();
    variables();
    heap();
    one_sided();
    unreadable();
    return MPI_Finalize();
}
