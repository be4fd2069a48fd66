// Calls that return errors, on 2 ranks. Some of them release handles all the same.
#include "scenario.h"

static int data[8], small[2];

static void print(const char* what, int error) {
    int class = 0;
    MPI_Error_class(error, &class);
    printf("%s: class %d\n", what, class);
}

static void post(int tag, MPI_Request* request) {
    MPI_Irecv(&small[tag % 2], 1, MPI_INT, 1, tag, WORLD, request);  // expect: message-truncated x2
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    if (world_rank() == 1) {
        for (int tag = 1; tag <= 3; ++tag) MPI_Send(data, tag == 3 ? 1 : 8, MPI_INT, 0, tag, WORLD);
        return MPI_Finalize();
    }

    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    print("no such rank",  // expect: invalid-argument
          MPI_Isend(data, 1, MPI_INT, 99, 0, WORLD, &requests[0]));
    print("no datatype",  // expect: invalid-argument
          MPI_Irecv(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, &requests[0]));
    print("negative count", MPI_Send(data, -1, MPI_INT, 0, 0, WORLD));  // expect: invalid-argument
    print("no communicator",                                            // expect: invalid-argument
          MPI_Barrier(MPI_COMM_NULL));
    MPI_Comm comm;
    print("nothing to duplicate", MPI_Comm_dup(MPI_COMM_NULL, &comm));  // expect: invalid-argument
    MPI_Datatype type = MPI_INT;
    print("predefined",  // expect: invalid-argument
          MPI_Type_free(&type));

    post(1, &requests[0]);
    print("truncated", MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    if (requests[0] != MPI_REQUEST_NULL) MPI_Request_free(&requests[0]);

    MPI_Status statuses[2];
    post(2, &requests[0]);
    post(3, &requests[1]);
    print("one of two truncated", MPI_Waitall(2, requests, statuses));
    print("its status", statuses[0].MPI_ERROR);
    for (int i = 0; i < 2; ++i) {
        if (requests[i] != MPI_REQUEST_NULL) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
