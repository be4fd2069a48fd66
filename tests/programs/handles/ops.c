// User-defined and predefined reductions, on 2 ranks.
#include "scenario.h"

static void append_digit(void* in, void* inout, int* count, MPI_Datatype* type) {
    REQUIRE(*type == MPI_INT);
    for (int i = 0; i < *count; ++i) ((int*)inout)[i] += 10 * ((int*)in)[i];
}

static void multiply(void* in, void* inout, int* count, MPI_Datatype* type) {
    REQUIRE(*type == MPI_INT);
    for (int i = 0; i < *count; ++i) ((int*)inout)[i] *= ((int*)in)[i];
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Op digits, product, kept;
    MPI_Op_create(append_digit, 0, &digits);
    MPI_Op_create(multiply, 1, &product);
    MPI_Op_create(multiply, 1, &kept);  // expect: op-leak x2

    int mine = world_rank() + 2, results[5] = {0, 0, 0, 0, 7}, commutes[2];
    MPI_Op_commutative(digits, &commutes[0]);
    MPI_Op_commutative(product, &commutes[1]);
    MPI_Allreduce(&mine, &results[0], 1, MPI_INT, digits, WORLD);
    MPI_Allreduce(&mine, &results[1], 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce(&mine, &results[2], 1, MPI_INT, MPI_MAX, 0, WORLD);
    MPI_Reduce_local(&mine, &results[4], 1, MPI_INT, product);
    MPI_Reduce_local(&mine, &results[4], 1, MPI_INT, MPI_BXOR);

    MPI_Request request;
    MPI_Iallreduce(&mine, &results[3], 1, MPI_INT, product, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("%d: %d %d %d %d %d, commutes %d %d\n", world_rank(), results[0], results[1], results[2],
           results[3], results[4], commutes[0], commutes[1]);

    MPI_Op converted = MPI_Op_f2c(MPI_Op_c2f(digits));
    MPI_Op_free(&converted);
    MPI_Op_free(&product);

    // More ops than there could be trampolines, if each op had its own.
    for (int i = 0; i < 600; ++i) {
        int result = 3;
        MPI_Op_create(i % 2 ? multiply : append_digit, 0, &product);
        MPI_Reduce_local(&mine, &result, 1, MPI_INT, product);
        REQUIRE(result == (i % 2 ? 3 * mine : 3 + 10 * mine));
        MPI_Op_free(&product);
    }
    return MPI_Finalize();
}
