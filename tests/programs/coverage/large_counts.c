#include "scenario.h"

int main(void) {
    static int out[16], in[16];
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    MPI_Request request;
    MPI_Isend_c(out, 3, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);  // expect: request-leak x2
    MPI_Recv_c(in, 16, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    const MPI_Count counts[] = {1, 2};
    const MPI_Aint offsets[] = {0, 8};
    MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, MPI_COMM_WORLD);

    // Alone on its communicator, a root touches none of the memory that it lacks.
    MPI_Datatype huge, outer, part;
    MPI_Type_contiguous_c(5000000000, MPI_BYTE, &huge);
    MPI_Type_commit(&huge);
    MPI_Bcast_c(out, 3, huge, 0, MPI_COMM_SELF);               // expect: buffer-too-small x2
    MPI_Bcast_c(out, 3000000000, MPI_BYTE, 0, MPI_COMM_SELF);  // expect: buffer-too-small x2

    MPI_Count count;
    MPI_Type_contiguous_c(2, huge, &outer);  // expect: datatype-leak x2
    MPI_Type_get_contents_c(outer, 0, 0, 1, 1, NULL, NULL, &count, &part);
    MPI_Type_free(&part);
    MPI_Type_free(&huge);
    return MPI_Finalize();
}
