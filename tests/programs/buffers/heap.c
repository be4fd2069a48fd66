// Transfers that do not fit their heap blocks or mappings, and blocks that are freed too early. The cases are
// the values of MPITRACE_CHECKS. A broadcast to oneself touches nothing. One rank.
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

// clang-format off
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int* small = calloc(10, sizeof(int));
    MPI_Bcast(small, 10, MPI_INT, 0, SELF);
    MPI_Bcast(small + 8, 10, MPI_INT, 0, SELF);  // expect[full]: buffer-too-small
    free(small);

    int got[1000];
    for (int count = 100; count <= 1000; count *= 10) {
        MPI_Request request;
        int* out = calloc(count, sizeof(int));
        MPI_Isend(out, count, MPI_INT, 0, 0, SELF, &request);  // expect[full]: buffer-out-of-scope x2
        MPI_Recv(got, count, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
        free(out);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }

    const int length = getpagesize();  // Larger holes are soon filled.
    char* pages = mmap(NULL, 3 * length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages, length);
    munmap(pages + 2 * length, length);
    MPI_Request request;
    MPI_Ibcast(pages + length, length + 1, MPI_CHAR, 0, SELF, &request);  // expect: buffer-too-small
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -9, MPI_CHAR, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Bcast(pages + length + 8, 1, backwards, 0, SELF);  // expect: invalid-argument
    MPI_Type_free(&backwards);
    MPI_Datatype astray;
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, length + 8}, MPI_CHAR, &astray);
    MPI_Type_commit(&astray);
    MPI_Bcast(pages + length, 1, astray, 0, SELF);  // expect: invalid-argument
    MPI_Type_free(&astray);
    return MPI_Finalize();
}
