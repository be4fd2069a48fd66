// MPICH's streams make communicators and requests. On 2 ranks.
#include "scenario.h"

int main(int argc, char** argv) {
    const int leaking = leaks(argc, argv);
    int provided, in = -1;
    MPIX_Stream stream;
    MPI_Comm single, multiple;
    MPI_Request send, receive;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    const int rank = world_rank(), other = 1 - rank;
    MPIX_Stream_create(MPI_INFO_NULL, &stream);
    MPIX_Stream_comm_create(WORLD, stream, &single);                  // expect[leak]: comm-leak x2
    MPIX_Stream_comm_create_multiplex(WORLD, 1, &stream, &multiple);  // expect[leak]: comm-leak x2
    MPIX_Stream_irecv(&in, 1, MPI_INT, other, 2, multiple, 0, 0, &receive);
    MPIX_Stream_isend(&rank, 1, MPI_INT, other, 2, multiple, 0, 0, &send);  // expect[leak]: request-leak x2
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    REQUIRE(in == other);
    await(send);
    TIDY(MPI_Wait(&send, MPI_STATUS_IGNORE));
    TIDY(MPI_Comm_free(&single));
    TIDY(MPI_Comm_free(&multiple));
    TIDY(MPIX_Stream_free(&stream));
    return MPI_Finalize();
}
