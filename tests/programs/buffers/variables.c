// Transfers that do not fit their variables. A broadcast to oneself touches nothing. One rank.
#include <stddef.h>

#include "scenario.h"

// clang-format off
struct Cell { int id; double mass; };
struct Cell cells[4];
static float table[10];

__attribute__((noinline)) static void share(void* data, int count) {
    MPI_Bcast(data, count, MPI_INT, 0, SELF);  // expect: buffer-too-small, buffer-type
    __asm__ volatile("");
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int few[3] = {0};
    long wide = 0;
    int* pointer = few;
    MPI_Bcast(few, 4, MPI_INT, 0, SELF);  // expect: buffer-too-small
    MPI_Bcast(&wide, 1, MPI_DOUBLE, 0, SELF);  // expect: buffer-type
    MPI_Bcast(&pointer, 1, MPI_INT, 0, SELF);  // expect: buffer-type
    MPI_Bcast(&cells[2].mass, 1, MPI_FLOAT, 0, SELF);  // expect: buffer-type
    MPI_Bcast(cells + 1, 4 * sizeof(struct Cell), MPI_BYTE, 0, SELF);  // expect: buffer-too-small
    share(few, 5);
    share(table, 2);

    // Only the last of many turns goes too far.
    static int many[1000];
    for (int start = 0; start < 1000; ++start)
        MPI_Bcast(many + start, 2, MPI_INT, 0, SELF);  // expect: buffer-too-small

    MPI_Datatype cell, column;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct Cell, mass)},
                           (MPI_Datatype[]){MPI_INT, MPI_LONG}, &cell);
    MPI_Type_vector(4, 1, 3, MPI_FLOAT, &column);
    MPI_Type_commit(&cell);
    MPI_Type_commit(&column);
    MPI_Bcast(cells, 5, cell, 0, SELF);  // expect: buffer-too-small, buffer-type
    MPI_Bcast(table, 1, column, 0, SELF);
    MPI_Bcast(table + 1, 1, column, 0, SELF);  // expect: buffer-too-small
    MPI_Type_free(&cell);
    MPI_Type_free(&column);

    // Only the first status is filled.
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    int done = 0, which[3];
    MPI_Waitsome(3, requests, &done, which, statuses);  // expect: buffer-too-small
    return MPI_Finalize();
}
