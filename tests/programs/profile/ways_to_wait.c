// Three ranks. In each part, rank 0 is a fifth of a second late, and rank 1 waits for it in another way.
#include <unistd.h>

#include "scenario.h"

static int rank;

static void begin_part(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) usleep(200000);
}

static void polls(void) {
    int value = 0, done = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    begin_part();
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (; rank == 1 && !done; usleep(done ? 0 : 500)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);

    begin_part();
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    for (done = 0; rank == 1; usleep(500)) {
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
        if (done) break;
    }
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// These tests do not fail, so the sleep is the program's own time.
static void tests_of_nothing(void) {
    int done = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 20; ++step) {
        MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
        usleep(5000);
    }
}

static void epochs(MPI_Win window) {
    const int peer = 1 - rank;
    MPI_Group all, other;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, rank < 2, &peer, &other);
    for (int target = 0; target < 2; ++target) {
        begin_part();
        if (rank == target) {
            MPI_Win_post(other, 0, window);
            MPI_Win_wait(window);
        } else if (peer == target) {
            MPI_Win_start(other, 0, window);
            MPI_Put(&peer, 1, MPI_INT, target, 0, 1, MPI_INT, window);
            MPI_Win_complete(window);
        }
    }
    MPI_Group_free(&other);
    MPI_Group_free(&all);
}

static void locks(MPI_Win window) {
    int value = 0;
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
        MPI_Get(&value, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
        MPI_Win_flush(2, window);
    }
    begin_part();
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, window);
        MPI_Get(&value, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
    }
    if (rank < 2) MPI_Win_unlock(2, window);
}

// In a line of ranks, 2 is no neighbour of 0.
static void neighbours(void) {
    int ranks = 3, periodic = 0, taken[2];
    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &line);
    MPI_Comm_set_name(line, "line");
    begin_part();
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, taken, 1, MPI_INT, line);
    MPI_Comm_free(&line);
}

int main(int argc, char** argv) {
    int* memory = NULL;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    rank = world_rank();
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    polls();
    tests_of_nothing();
    epochs(window);
    locks(window);
    neighbours();
    MPI_Win_free(&window);
    return MPI_Finalize();
}
