// One-sided communication, MPI-IO and cheap queries, alike on two ranks.
#include "scenario.h"

static int rank, other, out[16], in[16];

static void one_sided(void) {
    int* memory;
    MPI_Win window;
    MPI_Request request;
    MPI_Win_allocate(256, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_set_name(window, "halo");
    MPI_Win_fence(0, window);
    MPI_Put(out, 2, MPI_INT, other, 0, 2, MPI_INT, window);
    MPI_Put(out, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, window);
    MPI_Get(in, 3, MPI_INT, other, 8, 3, MPI_INT, window);
    MPI_Accumulate(out, 4, MPI_INT, other, 16, 4, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window);
    MPI_Get_accumulate(NULL, 0, MPI_INT, in, 5, MPI_INT, other, 0, 5, MPI_INT, MPI_NO_OP, window);
    MPI_Fetch_and_op(out, &in[8], MPI_INT, other, 8, MPI_SUM, window);
    MPI_Compare_and_swap(out, &out[1], &in[9], MPI_INT, other, 9, window);
    MPI_Win_unlock(other, window);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock_all(0, window);
    MPI_Rget(in, 6, MPI_INT, other, 0, 6, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Group world, partner;
    MPI_Win_get_group(window, &world);
    MPI_Group_incl(world, 1, &other, &partner);
    MPI_Win_post(partner, 0, window);
    MPI_Win_start(partner, 0, window);
    MPI_Put(out, 7, MPI_INT, other, 0, 7, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&partner);
    MPI_Group_free(&world);
    MPI_Win_free(&window);
}

static void files(void) {
    MPI_File file;
    MPI_Request request;
    MPI_File_open(MPI_COMM_WORLD, "values.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 8 * rank, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 16 + 12 * rank, out, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 40 + 4 * rank, out, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at_all_begin(file, 0, in, 4, MPI_INT);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 40, in, 16, MPI_INT, MPI_STATUS_IGNORE);  // The file ends after 8 bytes.
    MPI_File_close(&file);
}

static void queries(void) {
    int answer;
    for (int step = 0; step < 50000; ++step) {
        MPI_Comm_size(MPI_COMM_WORLD, &answer);
        MPI_Type_size(MPI_INT, &answer);
        MPI_Wtime();
    }
}

int main(void) {
    MPI_Init(NULL, NULL);
    rank = world_rank();
    other = 1 - rank;
    one_sided();
    files();
    queries();
    return MPI_Finalize();
}
