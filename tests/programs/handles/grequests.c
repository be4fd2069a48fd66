// Generalized requests, on 1 rank.
#include "handles/grequest.h"

int main(int argc, char** argv) {
    static State waited, cancelled, freed_early, kept, abandoned;
    MPI_Request request, copy;
    MPI_Status status;
    MPI_Init(&argc, &argv);

    MPI_Grequest_start(CALLBACKS, &waited, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    printf("tag %d\n", status.MPI_TAG);
    print("waited", &waited);

    MPI_Grequest_start(CALLBACKS, &cancelled, &request);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    print("cancelled", &cancelled);

    // It lives until it has been both freed and completed.
    MPI_Grequest_start(CALLBACKS, &freed_early, &request);
    copy = request;
    MPI_Request_free(&request);
    print("freed", &freed_early);
    MPI_Grequest_complete(copy);
    print("freed and completed", &freed_early);

    MPI_Grequest_start(CALLBACKS, &kept, &request);  // expect: request-leak
    MPI_Grequest_complete(request);

    MPI_Grequest_start(CALLBACKS, &abandoned, &request);  // expect: grequest-never-completed
    MPI_Request_free(&request);
    return MPI_Finalize();
}
