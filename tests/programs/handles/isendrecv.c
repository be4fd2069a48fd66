// MPI_Isendrecv and MPI_Isendrecv_replace, on 2 ranks. The message with tag T holds T integers.
#include "scenario.h"

#define T MPI_INT

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int rank = world_rank(), peer = 1 - rank;
    int out[8] = {rank + 10}, in[8] = {0};
    MPI_Request r;

    if (leaks(argc, argv)) {
        MPI_Isendrecv(out, 1, T, peer, 1, in, 1, T, peer, 1, WORLD, &r);  // expect[leak]: request-leak x2
        await(r);
        MPI_Isendrecv_replace(out, 2, T, peer, 2, peer, 2, WORLD, &r);  // expect[leak]: request-leak x2
        await(r);
    } else if (argc > 1) {
        MPI_Isendrecv(out, 5, T, peer, 5, in, 8, T, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &r);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    } else {
        MPI_Isendrecv(out, 1, T, peer, 1, in, 8, T, peer, 1, WORLD, &r);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
        MPI_Isendrecv_replace(out, 2, T, peer, 2, peer, 2, WORLD, &r);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
        MPI_Isendrecv(out, 3, T, rank ? MPI_PROC_NULL : 1, 3, in + 1, 3, T, rank ? 0 : MPI_PROC_NULL, 3,
                      WORLD, &r);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    }
    printf("%d: %d %d %d\n", rank, out[0], in[0], in[1]);
    return MPI_Finalize();
}
