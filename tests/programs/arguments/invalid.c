// Each marked call has an invalid argument, which the comment's quote describes. MPI returns the error, or
// does not notice. invalid fatal: only one such call, which ends the job.
#include "scenario.h"

// clang-format off
#define FAILS(call) REQUIRE(call != MPI_SUCCESS)

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int x[4] = {0};
    double real = 0;
    double reals = 0;
    volatile int large = 1500000000;
    if (argc > 1) MPI_Send(x, 1, MPI_INT, 5, 0, WORLD);  // fatal
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);

    FAILS(MPI_Send(x, -1, MPI_INT, 0, 0, SELF));  // "the count (argument 2) is negative: -1"
    FAILS(MPI_Send(x, (int)(2U * large), MPI_INT, 0, 0, SELF));  // "looks like 3000000000 in an int"
    FAILS(MPI_Send(x, 1, MPI_INT, 1, 0, SELF));  // "the destination (argument 4) is 1, but the ranks are 0 to 0"
    FAILS(MPI_Send(x, 1, MPI_INT, 0, MPI_ANY_TAG, SELF));  // "the tag (argument 5) is -"
    FAILS(MPI_Send(NULL, 1, MPI_INT, 0, 0, SELF));  // "the buffer (argument 1) is null"
    FAILS(MPI_Send(x, 1, MPI_DATATYPE_NULL, 0, 0, SELF));  // "is MPI_DATATYPE_NULL"
    FAILS(MPI_Recv(x, 1, MPI_INT, -9, 0, SELF, MPI_STATUS_IGNORE));  // "the source (argument 4) is -9"
    FAILS(MPI_Barrier(MPI_COMM_NULL));  // "the communicator (argument 1) is the null handle"
    FAILS(MPI_Comm_rank(WORLD, NULL));  // "(argument 2) is a null pointer"
    FAILS(MPI_Bcast(x, 1, MPI_INT, 1, SELF));  // "the root (argument 4) is 1"
    FAILS(MPI_Allreduce(x, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, SELF));  // "(argument 2) is MPI_IN_PLACE"
    FAILS(MPI_Allreduce(x, x + 1, 1, MPI_INT, MPI_OP_NULL, SELF));  // "is MPI_OP_NULL"
    FAILS(MPI_Allreduce(&real, &reals, 1, MPI_DOUBLE, MPI_BOR, SELF));  // "MPI_BOR (argument 5) is not defined"
    int counts[] = {-2};
    FAILS(MPI_Gatherv(x, 0, MPI_INT, x + 1, counts, x, MPI_INT, 0, SELF));  // "one of the counts (argument 5)"

    MPI_Datatype pair;
    MPI_Datatype type = MPI_INT;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    FAILS(MPI_Send(x, 1, pair, 0, 0, SELF));  // "is not committed"
    MPI_Type_commit(&pair);
    FAILS(MPI_Allreduce(x, x + 2, 1, pair, MPI_SUM, SELF));  // "not defined for a derived datatype"
    MPI_Type_free(&pair);
    FAILS(MPI_Type_free(&type));  // "the datatype (argument 1) is predefined"
    FAILS(MPI_Type_vector(1, -3, 1, MPI_INT, &pair));  // "(argument 2) is negative: -3"
    MPI_Request request = MPI_REQUEST_NULL;
    FAILS(MPI_Request_free(&request));  // "the request (argument 1) is the null handle"

    MPI_Group self;
    MPI_Group part;
    MPI_Comm grid;
    int ranks[] = {4};
    MPI_Comm_group(SELF, &self);
    FAILS(MPI_Group_incl(self, 1, ranks, &part));  // "is 4, but those of the group are 0 to 0"
    MPI_Group_free(&self);
    FAILS(MPI_Cart_create(SELF, 1, ranks, x, 0, &grid));  // "needs 4 ranks or more"
    return MPI_Finalize();
}
