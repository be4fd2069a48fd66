// The parts of a datatype are new handles if they are derived, and predefined ones if not.
#include "scenario.h"

int main(int argc, char** argv) {
    int integers[1];
    MPI_Aint addresses[1];
    MPI_Datatype pair, pairs, part;
    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(2, MPI_SHORT, &pair);
    MPI_Type_contiguous(5, pair, &pairs);
    MPI_Type_get_contents(pair, 1, 0, 1, integers, addresses, &part);
    REQUIRE(part == MPI_SHORT);
    MPI_Type_get_contents(pairs, 1, 0, 1, integers, addresses, &part);
    MPI_Type_free(&part);
    MPI_Type_free(&pair);
    MPI_Type_get_contents(pairs, 1, 0, 1, integers, addresses, &part);  // expect: datatype-leak
    MPI_Type_free(&pairs);
    return MPI_Finalize();
}
