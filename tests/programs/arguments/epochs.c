// epochs CASE: one fault of one-sided synchronization, which MPI may end the job for. `legal` has none. Two
// ranks.
#include "scenario.h"

// clang-format off
static MPI_Win window;
static MPI_Group others;
static int peer, x;
#define PUT(target, place) MPI_Put(&x, 1, MPI_INT, target, place, 1, MPI_INT, window)
#define LOCK(target) MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window)

static void legal(void) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    PUT(peer, 0);
    MPI_Win_fence(0, window);
    LOCK(peer);
    LOCK(1 - peer);
    PUT(peer, 1);
    MPI_Win_flush_all(window);
    MPI_Win_unlock(peer, window);
    MPI_Win_unlock(1 - peer, window);
    MPI_Barrier(WORLD);
    for (int turn = 0; turn < 2; ++turn) {
        MPI_Win_post(others, 0, window);
        MPI_Win_start(others, 0, window);
        PUT(peer, 2);
        MPI_Win_complete(window);
        for (int done = 0; turn == 0 && !done;) MPI_Win_test(window, &done);
        if (turn == 1) MPI_Win_wait(window);
    }
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    PUT(peer, 3);
    MPI_Win_flush(peer, window);
    MPI_Win_unlock_all(window);
}

static void wrong(const char* name) {
    if (is(name, "no-epoch")) PUT(peer, 0);  // expect[no-epoch]: rma-epoch
    if (is(name, "no-lock")) MPI_Win_unlock(peer, window);  // expect[no-lock]: rma-epoch
    if (is(name, "flush")) MPI_Win_flush(peer, window);  // expect[flush]: rma-epoch
    if (is(name, "no-start")) MPI_Win_complete(window);  // expect[no-start]: rma-epoch
    if (is(name, "no-post")) MPI_Win_wait(window);  // expect[no-post]: rma-epoch
    LOCK(peer);
    if (is(name, "other-rank")) PUT(1 - peer, 0);  // expect[other-rank]: rma-epoch
    if (is(name, "twice")) MPI_Win_lock_all(0, window);  // expect[twice]: rma-epoch
    MPI_Abort(WORLD, 1);
    _Exit(1);  // In MPICH 5 that can return.
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    peer = 1 - world_rank();
    int* memory = NULL;
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &others);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    if (is(argv[1], "legal")) {
        legal();
    } else if (is(argv[1], "after-last-fence")) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
        if (peer == 1) PUT(peer, 0);  // expect[after-last-fence]: rma-epoch
    } else if (is(argv[1], "unfenced")) {
        MPI_Win_fence(0, window);
        if (peer == 1) PUT(peer, 0);
    } else if (peer == 1) {
        wrong(argv[1]);
    }
    MPI_Win_free(&window);  // expect[unfenced]: rma-epoch
    MPI_Group_free(&others);
    MPI_Group_free(&world);
    return MPI_Finalize();
}
