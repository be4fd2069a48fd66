// The program of the sample journals: 2 ranks, with MPITRACE_CONVERT=later and MPITRACE_MAX_SIZE=400K, or 2M
// for format 3, so that a buffer grows. Each ledger is cut to its used size.
#include <mpi.h>

static void keep(void* in, void* out, int* count, MPI_Datatype* type) {}

int main(void) {
    int rank, value = 0, result, done;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    for (int i = 0; i < 100; i++) {
        MPI_Request requests[2];
        MPI_Irecv(&result, 1, MPI_INT, 1 - rank, 5, comm, &requests[0]);
        MPI_Isend(&value, 1, MPI_INT, 1 - rank, 5, comm, &requests[1]);
        MPI_Waitall(i < 97 ? 2 : 1, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Op op;
    MPI_Op_create(keep, 1, &op);
    MPI_Allreduce(&value, &result, 1, MPI_INT, op, comm);
    MPI_Op_free(&op);
    for (int i = 0; i < 50; i++) MPI_Iprobe(0, 9, comm, &done, MPI_STATUS_IGNORE);
    MPI_Win window;
    MPI_Win_create(&result, sizeof result, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&value, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File file;
    MPI_File_open(comm, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 4 * rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    return MPI_Finalize();
}
