// Each marked call has an invalid argument, which the comment's quote describes. MPI returns the error, or
// does not notice. invalid fatal: only one such call, which ends the job.
#include "scenario.h"

// clang-format off
#define FAILS(call) REQUIRE(call != MPI_SUCCESS)

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int x[4] = {0};
    double real = 0;
    double reals = 0;
    volatile int large = 1500000000;
    if (argc > 1) MPI_Send(x, 1, MPI_INT, 5, 0, WORLD);  // fatal
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);

    FAILS(MPI_Send(x, -1, MPI_INT, 0, 0, SELF));  // "the count (argument 2) is negative: -1"
    FAILS(MPI_Send(x, (int)(2U * large), MPI_INT, 0, 0, SELF));  // "looks like 3000000000 in an int"
    FAILS(MPI_Send(x, 1, MPI_INT, 1, 0, SELF));  // "the destination (argument 4) is 1, but the ranks are 0 to 0"
    FAILS(MPI_Send(x, 1, MPI_INT, 0, MPI_ANY_TAG, SELF));  // "the tag (argument 5) is -"
    FAILS(MPI_Send(NULL, 1, MPI_INT, 0, 0, SELF));  // "the buffer (argument 1) is null"
    FAILS(MPI_Send(x, 1, MPI_DATATYPE_NULL, 0, 0, SELF));  // "is MPI_DATATYPE_NULL"
    FAILS(MPI_Recv(x, 1, MPI_INT, -9, 0, SELF, MPI_STATUS_IGNORE));  // "the source (argument 4) is -9"
    FAILS(MPI_Barrier(MPI_COMM_NULL));  // "the communicator (argument 1) is the null handle"
    FAILS(MPI_Comm_rank(WORLD, NULL));  // "(argument 2) is a null pointer"
    FAILS(MPI_Bcast(x, 1, MPI_INT, 1, SELF));  // "the root (argument 4) is 1"
    FAILS(MPI_Allreduce(x, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, SELF));  // "(argument 2) is MPI_IN_PLACE"
    FAILS(MPI_Allreduce(x, x + 1, 1, MPI_INT, MPI_OP_NULL, SELF));  // "is MPI_OP_NULL"
    FAILS(MPI_Allreduce(&real, &reals, 1, MPI_DOUBLE, MPI_BOR, SELF));  // "MPI_BOR (argument 5) is not defined"
    int counts[] = {-2};
    FAILS(MPI_Gatherv(x, 0, MPI_INT, x + 1, counts, x, MPI_INT, 0, SELF));  // "one of the counts (argument 5)"

    MPI_Datatype pair;
    MPI_Datatype type = MPI_INT;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    FAILS(MPI_Send(x, 1, pair, 0, 0, SELF));  // "is not committed"
    MPI_Type_commit(&pair);
    FAILS(MPI_Allreduce(x, x + 2, 1, pair, MPI_SUM, SELF));  // "not defined for a derived datatype"
    MPI_Type_free(&pair);
    FAILS(MPI_Type_free(&type));  // "the datatype (argument 1) is predefined"
    FAILS(MPI_Type_vector(1, -3, 1, MPI_INT, &pair));  // "(argument 2) is negative: -3"
    MPI_Request request = MPI_REQUEST_NULL;
    FAILS(MPI_Request_free(&request));  // "the request (argument 1) is the null handle"

    MPI_Group self;
    MPI_Group part;
    MPI_Comm grid;
    int ranks[] = {4};
    MPI_Comm_group(SELF, &self);
    FAILS(MPI_Group_incl(self, 1, ranks, &part));  // "is 4, but those of the group are 0 to 0"
    int flat[1][3] = {{0, 0, 0}};
    FAILS(MPI_Group_range_incl(self, 1, flat, &part));  // "has a stride of 0"
    MPI_Group_translate_ranks(self, 1, ranks, MPI_GROUP_EMPTY, x);  // "(argument 3) is 4"
    MPI_Group_free(&self);
    MPI_Comm_remote_size(SELF, x);  // "is no inter-communicator"
    FAILS(MPI_Barrier((MPI_Comm)0));  // "(argument 1) is no handle"

    FAILS(MPI_Cart_create(SELF, 1, ranks, x, 0, &grid));  // "needs 4 ranks or more"
    FAILS(MPI_Cartdim_get(SELF, x));  // "has no topology of the kind that MPI_Cart_create gives"
    FAILS(MPI_Dims_create(6, 2, (int[]){4, 0}));  // "cannot make a grid of 6 ranks"
    FAILS(MPI_Graph_create(SELF, 2, x, x, 0, &grid));  // "the number of nodes (argument 2) is 2"
    MPI_Cart_create(SELF, 1, (int[]){1}, (int[]){0}, 0, &grid);
    FAILS(MPI_Cart_rank(grid, ranks, x));  // "is 4 in dimension 0, which has 1 ranks and is not periodic"
    FAILS(MPI_Cart_coords(grid, -1, 1, x));  // "the rank (argument 2) is -1"
    FAILS(MPI_Cart_shift(grid, -1, 1, x, x + 1));  // "the direction (argument 2) is -1"
    MPI_Comm_free(&grid);

    if (MPI_Type_create_subarray(1, ranks, ranks, (int[]){1}, MPI_ORDER_C, MPI_INT, &pair) == MPI_SUCCESS)  // "takes 4 elements from 1 on"
        MPI_Type_free(&pair);
    int position = 4;
    MPI_Pack(x, 1, MPI_INT, x + 1, 7, &position, SELF);  // "has 7 bytes, but the call needs 4 from position 4 on"
    MPI_Bsend(x, 1, MPI_INT, MPI_PROC_NULL, 0, SELF);
    MPI_Irecv(x + 1, 1, MPI_INT, 0, 0, SELF, &request);
    FAILS(MPI_Start(&request));  // "is not persistent"
    if (MPI_Bsend(x, 1, MPI_INT, 0, 0, SELF) != MPI_SUCCESS) MPI_Cancel(&request);  // "but none is attached"
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Win window;
    int* memory = NULL;
    MPI_Win_allocate(16, 4, MPI_INFO_NULL, SELF, &memory, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    FAILS(MPI_Win_lock(7, 0, 0, window));  // "the type of lock (argument 1) is 7"
    MPI_Win_lock_all(0, window);
    FAILS(MPI_Put(x, 1, MPI_INT, 0, -1, 1, MPI_INT, window));  // "the displacement (argument 5) is negative"
    FAILS(MPI_Accumulate(x, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, window));  // "only for calls that fetch"
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);

    MPI_File file;
    FAILS(MPI_File_open(SELF, "data", MPI_MODE_CREATE, MPI_INFO_NULL, &file));  // "the mode (argument 3)"
    MPI_File_open(SELF, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    FAILS(MPI_File_read(file, x, 1, MPI_INT, MPI_STATUS_IGNORE));  // "was opened only for writing"
    MPI_File_write_at(file, -4, x, 0, MPI_INT, MPI_STATUS_IGNORE);  // "the offset (argument 2) is negative"
    MPI_File_write_all_begin(file, x, 1, MPI_INT);
    FAILS(MPI_File_write_all_begin(file, x, 1, MPI_INT));  // "has a split collective under way"
    MPI_File_write_all_end(file, x, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    return MPI_Finalize();
}
