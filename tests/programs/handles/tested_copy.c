// Usage: tested_copy SLOTS single|multiple, on 1 rank. Two sends share a value, and one of them is completed
// through a copy, together with a receive that was tested in vain before.
#include "scenario.h"

int main(int argc, char** argv) {
    int level, in, out = 1, done;
    MPI_Init_thread(&argc, &argv, is(argv[2], "multiple") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    const int slots = atoi(argv[1]);
    MPI_Request all[64], first, second;
    for (int i = 0; i < slots; ++i) all[i] = MPI_REQUEST_NULL;
    MPI_Irecv(&in, 1, MPI_INT, 0, 0, SELF, &all[0]);
    MPI_Isend(&out, 1, MPI_INT, MPI_PROC_NULL, 1, SELF, &first);
    MPI_Isend(&out, 1, MPI_INT, MPI_PROC_NULL, 2, SELF, &second);
    all[1] = first;
    MPI_Testall(slots, all, &done, MPI_STATUSES_IGNORE);
    MPI_Send(&out, 1, MPI_INT, 0, 0, SELF);
    while (!done) MPI_Testall(slots, all, &done, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
