// A correct program for 2 ranks, whose arguments only look invalid.
#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int rank = world_rank();
    int x[8] = {0};
    int* const at_root = rank == 0 ? x + 2 : NULL;
    const MPI_Datatype root_type = rank == 0 ? MPI_INT : MPI_DATATYPE_NULL;
    const int root_count = rank == 0 ? 1 : -1;

    // What only the root reads, and what MPI_IN_PLACE makes void.
    MPI_Gather(x, 1, MPI_INT, at_root, root_count, root_type, 0, WORLD);
    MPI_Scatter(at_root, root_count, root_type, x, 1, MPI_INT, 0, WORLD);
    MPI_Gatherv(x, 0, MPI_INT, at_root, rank == 0 ? x + 4 : NULL, at_root, root_type, 0, WORLD);
    MPI_Reduce(rank == 0 ? MPI_IN_PLACE : x, at_root, 1, MPI_INT, MPI_BOR, 0, WORLD);
    MPI_Allgather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, x, 1, MPI_INT, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_2INT, MPI_MINLOC, WORLD);

    // Wildcards, no peer, nothing to move, and the largest tag.
    int* tag_limit = NULL;
    int flag = 0;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag_limit, &flag);
    MPI_Sendrecv(NULL, 0, MPI_INT, 1 - rank, *tag_limit, NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Send(x, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    // A stride can be negative, a part needs no commit, a duplicate inherits one, and MPI_BOTTOM is null.
    MPI_Datatype backwards, placed, copy;
    MPI_Aint address = 0;
    const int one = 1;
    MPI_Get_address(x + 3, &address);
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_create_struct(1, &one, &address, &backwards, &placed);
    MPI_Type_commit(&placed);
    MPI_Type_dup(placed, &copy);
    MPI_Bcast(MPI_BOTTOM, 1, copy, 0, WORLD);
    MPI_Type_free(&copy);
    MPI_Type_free(&placed);
    MPI_Type_free(&backwards);

    // Between two groups, the root has a name of its own and the bridge counts only at the leaders.
    MPI_Comm between, none;
    MPI_Intercomm_create(SELF, 0, WORLD, 1 - rank, 3, &between);
    MPI_Reduce(x, at_root, 1, MPI_INT, MPI_SUM, rank == 0 ? MPI_ROOT : 0, between);
    MPI_Comm_free(&between);
    MPI_Comm_split(WORLD, MPI_UNDEFINED, 0, &none);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);

    MPI_Group world, some;
    const int reversed[] = {1, 0};
    MPI_Comm_group(WORLD, &world);
    for (int count = 0; count <= 2; ++count) {
        MPI_Group_incl(world, count, reversed, &some);
        MPI_Group_free(&some);
    }
    int down[1][3] = {{1, 0, -1}};
    MPI_Group_range_incl(world, 1, down, &some);
    MPI_Group_translate_ranks(some, 2, (int[]){MPI_PROC_NULL, 1}, world, x);
    MPI_Comm_create(WORLD, some, &between);
    MPI_Comm_free(&between);
    MPI_Group_free(&some);
    MPI_Group_free(&world);

    // A duplicate keeps the topology, a periodic coordinate wraps around, and the edge has no neighbour.
    MPI_Comm grid, twin;
    int sizes[] = {0, 1};
    MPI_Dims_create(2, 2, sizes);
    MPI_Cart_create(WORLD, 2, sizes, (int[]){0, 1}, 0, &grid);
    MPI_Comm_dup(grid, &twin);
    MPI_Cart_rank(twin, (int[]){1, -5}, x);
    MPI_Neighbor_allgather(x, 1, MPI_INT, x + 4, 1, MPI_INT, twin);
    MPI_Comm_free(&twin);
    MPI_Comm_free(&grid);

    // Who takes nothing needs no buffer. A distributed array has fewer dimensions than ranks.
    MPI_Reduce_scatter(x, at_root, (int[]){1, 0}, MPI_INT, MPI_SUM, WORLD);
    MPI_Type_create_darray(2, rank, 1, (int[]){4, -1}, (int[]){MPI_DISTRIBUTE_BLOCK},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2}, MPI_ORDER_FORTRAN, MPI_INT, &copy);
    MPI_Type_free(&copy);

    static char room[sizeof(int) + MPI_BSEND_OVERHEAD];
    void* detached = NULL;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(x, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(x, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &flag);
    return MPI_Finalize();
}
