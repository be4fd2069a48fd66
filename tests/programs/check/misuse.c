// Misuse that MPI may not survive, and uses that only look like it. Runs on one rank.
#include "scenario.h"

static int delete_attribute(MPI_Comm comm, int key, void* value, void* state) {
    int size = 0;
    (void)key, (void)value, (void)state;
    return MPI_Comm_size(comm, &size);
}

static void legal(void) {
    int out = 0, in = 0, key = 0;
    MPI_Request request;
    MPI_Issend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_attribute, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free(&comm);
    MPI_Comm_free_keyval(&key);

    // MPI hands the released value out again, where the library does not see it.
    PMPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    if (is(argv[1], "legal")) legal();
    if (is(argv[1], "stale")) {
        MPI_Datatype type, copy;
        MPI_Type_contiguous(2, MPI_INT, &type);
        copy = type;
        MPI_Type_free(&type);
        MPI_Type_free(&copy);
    }
    MPI_Finalize();
}
