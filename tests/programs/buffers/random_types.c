// random_types SEED: pairs of receives with random datatypes. MPI_Unpack shows which bytes each has, and the
// program prints how many pairs share one. One rank.
#include "scenario.h"

enum { room = 1 << 14, pairs = 400 };
static char memory[room];

static int below(int bound) { return rand() % bound; }

// No entries overlap, so it can be received.
static MPI_Datatype random_type(int depth) {
    MPI_Datatype made;
    if (depth == 0) {
        MPI_Type_dup(below(2) ? MPI_CHAR : MPI_SHORT, &made);
        return made;
    }
    MPI_Datatype old = random_type(depth - 1);
    MPI_Aint low, extent;
    MPI_Type_get_extent(old, &low, &extent);
    const int length = 1 + below(2);
    const int lengths[] = {length, 1};
    const int places[] = {2 + below(3), below(2)};
    const MPI_Aint bytes[] = {(2 + below(2)) * extent + 2 * below(2), 2 * below(2) * (extent > 1)};
    const int order = below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    switch (below(9)) {
        case 0: MPI_Type_contiguous(length, old, &made); break;
        case 1:
            MPI_Type_vector(2 + below(2), length, (below(2) ? 1 : -1) * (length + below(3)), old, &made);
            break;
        case 2:
            MPI_Type_create_hvector(2 + below(2), length, length * extent + 2 * below(3), old, &made);
            break;
        case 3: MPI_Type_indexed(2, lengths, places, old, &made); break;
        case 4: MPI_Type_create_indexed_block(2, 1, places, old, &made); break;
        case 5: MPI_Type_create_hindexed(2, lengths, bytes, old, &made); break;
        case 6: MPI_Type_create_struct(2, lengths, bytes, (MPI_Datatype[]){old, old}, &made); break;
        case 7: MPI_Type_create_resized(old, low, extent + 2 * below(3), &made); break;
        default:
            MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){length, 2}, (int[]){below(2), below(3)}, order,
                                     old, &made);
    }
    MPI_Type_free(&old);
    return made;
}

static void mark(char* marks, int start, int count, MPI_Datatype type) {
    static char ones[room];
    int position = 0;
    memset(ones, 1, room);
    memset(marks, 0, room);
    MPI_Unpack(ones, room, &position, marks + start, count, type, SELF);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    srand(atoi(argv[1]));
    int overlapping = 0;
    for (int pair = 0; pair < pairs; ++pair) {
        static char marks[2][room];
        MPI_Datatype types[2];
        MPI_Request requests[2];
        int starts[2], counts[2];
        for (int side = 0; side < 2; ++side) {
            types[side] = random_type(1 + below(3));
            MPI_Type_commit(&types[side]);
            starts[side] = room / 2 + below(12);
            counts[side] = 1 + below(2);
            mark(marks[side], starts[side], counts[side], types[side]);
        }
        int shares = 0;
        for (int byte = 0; byte < room; ++byte) shares |= marks[0][byte] & marks[1][byte];
        overlapping += shares;
        MPI_Irecv(memory + starts[0], counts[0], types[0], 0, 0, SELF, &requests[0]);
        if (shares) {
            MPI_Irecv(memory + starts[1], counts[1], types[1], 0, 0, SELF, &requests[1]);  // overlapping
        } else {
            MPI_Irecv(memory + starts[1], counts[1], types[1], 0, 0, SELF, &requests[1]);
        }
        for (int side = 0; side < 2; ++side) {
            MPI_Cancel(&requests[side]);
            MPI_Wait(&requests[side], MPI_STATUS_IGNORE);
            MPI_Type_free(&types[side]);
        }
    }
    printf("%d of %d\n", overlapping, pairs);
    return MPI_Finalize();
}
