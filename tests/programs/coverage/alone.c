#include "scenario.h"

int main(void) {
    int out = 0, in;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);  // expect: request-leak
    return MPI_Finalize();
}
