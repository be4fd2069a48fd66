// One-sided accesses of three ranks, all to the window of rank 2. `legal` has the look-alikes of the
// mistakes.
#include "../scenario.h"

enum { target = 2, length = 16 };
static int rank, memory[4 * length], own[4 * length], old[2];
static MPI_Win window;
static MPI_Datatype evens;
#define IGNORE MPI_STATUS_IGNORE

static void put(int at) { MPI_Put(own, 1, MPI_INT, target, at, 1, MPI_INT, window); }
static void get(int at) { MPI_Get(old, 1, MPI_INT, target, at, 1, MPI_INT, window); }
static void apply(MPI_Op op, int at) { MPI_Accumulate(own, 1, MPI_INT, target, at, 1, MPI_INT, op, window); }
static void fence(void) { MPI_Win_fence(0, window); }
static void lock(int kind) { MPI_Win_lock(kind, target, 0, window); }
static void unlock(void) { MPI_Win_unlock(target, window); }
static void pass_word(int from, int to) {
    if (rank == from) MPI_Send(NULL, 0, MPI_INT, to, 0, WORLD);
    if (rank == to) MPI_Recv(NULL, 0, MPI_INT, from, 0, WORLD, IGNORE);
}

/// Gives the ranks from `first` to `last` an epoch each on the target, within one of its own.
static void with_post(int first, int last, void (*access)(void)) {
    MPI_Group all, group;
    MPI_Win_get_group(window, &all);
    MPI_Group_range_incl(
        all, 1, (int[][3]){{rank == target ? first : target, rank == target ? last : target, 1}}, &group);
    if (rank == target) {
        MPI_Win_post(group, 0, window);
        MPI_Win_wait(window);
    } else if (rank >= first && rank <= last) {
        MPI_Win_start(group, 0, window);
        access();
        MPI_Win_complete(window);
    }
    MPI_Group_free(&group);
    MPI_Group_free(&all);
}

static void put_last(void) {
    MPI_Put(own, 1, MPI_INT, target, length - 1, 1, MPI_INT, window);  // expect[conflicts]: rma-conflict
}

static void conflicts(void) {
    fence();
    if (rank == 0)
        MPI_Put(own, 2, MPI_INT, target, 0, 2, MPI_INT, window);  // expect[conflicts]: rma-conflict
    pass_word(0, 1);
    if (rank == 1) MPI_Get(old, 2, MPI_INT, target, 1, 2, MPI_INT, window);  // the other side
    if (rank < 2) {
        MPI_Accumulate(  // expect[conflicts]: rma-conflict
            own, 1, MPI_INT, target, 4, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, window);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    // The word is passed too soon.
    if (rank < 2) lock(MPI_LOCK_SHARED);
    if (rank == 0)
        MPI_Put(own, 1, MPI_INT, target, 5, 1, MPI_INT, window);  // expect[conflicts]: rma-conflict
    pass_word(0, 1);
    if (rank == 1) get(5);
    if (rank < 2) unlock();
    MPI_Barrier(WORLD);

    if (rank == 0) {
        lock(MPI_LOCK_EXCLUSIVE);
        MPI_Put(own, 1, MPI_INT, target, 6, 1, MPI_INT, window);  // expect[conflicts]: rma-conflict
        MPI_Win_flush_local(target, window);
        get(6);
        unlock();
    }
    MPI_Barrier(WORLD);
    with_post(0, 1, put_last);
}

static void legal_with_fences(void) {
    fence();
    put(rank);
    get(3);
    apply(MPI_SUM, 4);
    MPI_Fetch_and_op(NULL, old + 1, MPI_INT, target, 4, MPI_NO_OP, window);
    if (rank < 2) MPI_Put(own, 3, MPI_INT, target, 8 + rank, 1, evens, window);
    MPI_Put(own, 0, MPI_INT, target, 0, 0, MPI_INT, window);
    fence();
    put((rank + 1) % 3);
    if (rank == 0) apply(MPI_SUM, 4);
    if (rank == 0) apply(MPI_MAX, 4);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void legal_with_locks(void) {
    MPI_Request request;
    lock(MPI_LOCK_EXCLUSIVE);
    put(0);
    MPI_Win_flush(target, window);
    MPI_Rget(old, 1, MPI_INT, target, 0, 1, MPI_INT, window, &request);
    MPI_Wait(&request, IGNORE);
    put(0);
    unlock();
    MPI_Barrier(WORLD);

    MPI_Win_lock_all(0, window);
    // Through a third rank.
    if (rank == 0) put(1);
    MPI_Win_flush_all(window);
    pass_word(0, 2);
    pass_word(2, 1);
    if (rank == 1) get(1);
    MPI_Win_flush_all(window);
    // Through a flag.
    const int one = 1;
    if (rank == 0) {
        put(7);
        MPI_Win_flush(target, window);
        MPI_Accumulate(&one, 1, MPI_INT, target, 14, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_flush(target, window);
    }
    for (int flag = 0; rank == 1 && flag == 0; MPI_Win_flush(target, window))
        MPI_Fetch_and_op(NULL, &flag, MPI_INT, target, 14, MPI_NO_OP, window);
    if (rank == 1) get(7);
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
}

/// `past` is by how many ints the access overshoots the memory that is attached.
static void use_attached(int past) {
    MPI_Win dynamic;
    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &dynamic);  // the dynamic window
    MPI_Win_attach(dynamic, memory + 2 * length, 2 * sizeof(int));
    MPI_Get_address(memory + 2 * length, &address);
    MPI_Bcast(&address, 1, MPI_AINT, target, WORLD);
    MPI_Win_fence(0, dynamic);
    if (rank == 0)
        MPI_Put(own, 2 + past, MPI_INT, target, address, 2 + past, MPI_INT, dynamic);  // unattached
    MPI_Win_fence(0, dynamic);
    MPI_Win_detach(dynamic, memory + 2 * length);
    MPI_Win_free(&dynamic);
}

static void mismatches(void) {
    fence();
    if (rank == 0) MPI_Put(own, 1, MPI_INT, target, 0, 1, MPI_FLOAT, window);  // expect[types]: type-mismatch
    MPI_Win_fence(rank == 1 ? MPI_MODE_NOSUCCEED : 0, window);  // expect[types]: collective-mismatch
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    rank = world_rank();
    MPI_Type_vector(3, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    // Only the target's size and unit count.
    const int unit = rank == target ? sizeof(int) : 8;
    const MPI_Aint bytes = rank == target ? length * unit : 8;
    MPI_Win_create(memory, bytes, unit, MPI_INFO_NULL, WORLD, &window);  // the window
    if (is(argv[1], "conflicts")) conflicts();
    if (is(argv[1], "types")) mismatches();
    if (is(argv[1], "unattached")) use_attached(1);
    if (is(argv[1], "past")) {
        fence();
        if (rank == 0) MPI_Put(own, 3, MPI_INT, target, length - 4, 1, evens, window);  // overshoots
        fence();
    }
    if (is(argv[1], "legal")) {
        legal_with_fences();
        legal_with_locks();
        for (int origin = 0; origin < 2; ++origin) with_post(origin, origin, put_last);
        use_attached(0);
    }
    MPI_Win_free(&window);
    MPI_Type_free(&evens);
    return MPI_Finalize();
}
