// Rank r leaks r groups and, if it is odd, a polled request. Handle values are the same in all ranks.
#include <mpi.h>
#include <stdio.h>

typedef struct {
    MPI_Request request;
    int polls;
} Task;

static int query(void* task, MPI_Status* status) { return MPI_SUCCESS; }
static int release(void* task) { return MPI_SUCCESS; }
static int cancel(void* task, int done) { return MPI_SUCCESS; }
static int advance(void* state, MPI_Status* status) {
    Task* task = state;
    return ++task->polls == 3 ? MPI_Grequest_complete(task->request) : MPI_SUCCESS;
}

static void finish(MPI_Request* request) {
    for (int done = 0; !done;) MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
    int rank = 0;
    int size = 0;
    int left = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Request send;
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, &send);
    MPI_Recv(&left, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    finish(&send);
    MPI_Group group;
    for (int made = 0; made <= rank; ++made) MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Group_free(&group);
    Task task = {0};
    MPIX_Grequest_start(query, release, cancel, advance, &task, &task.request);
    if (rank % 2 == 0) finish(&task.request);
    printf("rank %d: got %d, polled %d times\n", rank, left, task.polls);
    return MPI_Finalize();
}
