// A receive may be freed once a call that releases nothing has seen it complete. On 1 rank.
#include "scenario.h"

enum { count = 3, never = 1 };
static int values[count];

// Only the receive at `never` stays without a message.
static void post(MPI_Request* requests, int first_tag) {
    for (int i = 0; i < count; ++i) {
        MPI_Irecv(&values[i], 1, MPI_INT, 0, first_tag + i, SELF, &requests[i]);
        if (i != never) MPI_Send(&i, 1, MPI_INT, 0, first_tag + i, SELF);
    }
}

static void answer_late(int first_tag) { MPI_Send(&first_tag, 1, MPI_INT, 0, first_tag + never, SELF); }

static void all(void) {
    MPI_Request requests[count];
    int done = 1;
    post(requests, 0);
    MPI_Request_get_status_all(count, requests, &done, MPI_STATUSES_IGNORE);
    REQUIRE(!done);
    answer_late(0);
    while (!done) MPI_Request_get_status_all(count, requests, &done, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; ++i) MPI_Request_free(&requests[i]);
}

static void any(void) {
    MPI_Request requests[count];
    post(requests, 10);
    for (int left = count - 1, index, done; left > 0; left -= done) {
        MPI_Request_get_status_any(count, requests, &index, &done, MPI_STATUS_IGNORE);
        if (done) MPI_Request_free(&requests[index]);
    }
    MPI_Request_free(&requests[never]);  // expect: active-request-freed
    answer_late(10);
}

static void some(void) {
    MPI_Request requests[count];
    MPI_Status statuses[count];
    int indices[count], found = 0;
    post(requests, 20);
    while (found < count - 1) MPI_Request_get_status_some(count, requests, &found, indices, statuses);
    for (int i = 0; i < found; ++i) {
        REQUIRE(statuses[i].MPI_TAG == 20 + indices[i]);
        MPI_Request_free(&requests[indices[i]]);
    }
    MPI_Request_free(&requests[never]);  // expect: active-request-freed
    answer_late(20);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    all();
    any();
    some();
    MPI_Finalize();
    return 0;
}
