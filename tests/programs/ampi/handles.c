// handles [leak|stay]: ops, groups, wildcards, a class of requests and an attribute, on AMPI.
#include "scenario.h"

static void add(void* in, void* sum, int* count, MPI_Datatype* type) { *(int*)sum += *(int*)in; }
static int query(void* state, MPI_Status* status) { return MPI_SUCCESS; }
static int release(void* state) { return MPI_SUCCESS; }
static int cancel(void* state, int done) { return MPI_SUCCESS; }
static int advance(void* request, MPI_Status* status) {
    return MPI_Grequest_complete(*(MPI_Request*)request);
}
static int await_all(int count, void** states, double timeout, MPI_Status* status) { return MPI_SUCCESS; }
static int free_group(MPI_Comm comm, int key, void* group, void* state) {
    puts("the attribute is deleted");
    return MPI_Group_free(group);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int leaking = leaks(argc, argv);
    int rank = world_rank();
    int key = 0;
    MPI_Group kept;
    MPI_Comm_group(WORLD, &kept);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_group, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, &kept);

    int sum = 0;
    MPI_Op op;
    MPI_Op_create(add, 1, &op);  // expect: op-leak x4
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, op, WORLD);
    TIDY(MPI_Op_free(&op));

    int other = 0;
    MPI_Request request;
    MPI_Irecv(&other, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, rank ^ 3, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPIX_Grequest_class tasks;
    MPIX_Grequest_class_create(query, release, cancel, advance, await_all, &tasks);
    MPIX_Grequest_class_allocate(tasks, &request, &request);  // expect: request-leak x4
    TIDY(MPI_Wait(&request, MPI_STATUS_IGNORE));

    MPI_Comm half;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Barrier(half);
    MPI_Comm_free(&half);
    if (argc > 1 && !leaking) AMPI_Migrate_to_pe(rank >= 2);
    MPI_Barrier(WORLD);
    printf("rank %d: sum %d, got %d\n", rank, sum, other);
    MPI_Comm_free_keyval(&key);
    return MPI_Finalize();
}
