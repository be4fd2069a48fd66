// Every way to complete a request. Rank 1 sends; the message with tag T holds T integers.
#include "scenario.h"

static int data[3][128];

static void print(const char* what, const MPI_Status* status) {
    int count = 0;
    MPI_Get_count(status, MPI_INT, &count);
    printf("%s: source %d tag %d count %d\n", what, status->MPI_SOURCE, status->MPI_TAG, count);
}

static void wait_each(MPI_Request* requests, MPI_Status* statuses) {
    for (int i = 0; i < 4; ++i) MPI_Wait(&requests[i], statuses ? &statuses[i] : MPI_STATUS_IGNORE);
}

static void test_each(MPI_Request* requests, MPI_Status* statuses) {
    for (int i = 0; i < 4; ++i) {
        for (int done = 0; !done;) MPI_Test(&requests[i], &done, statuses ? &statuses[i] : MPI_STATUS_IGNORE);
    }
}

static void wait_all(MPI_Request* requests, MPI_Status* statuses) {
    MPI_Waitall(4, requests, statuses ? statuses : MPI_STATUSES_IGNORE);
}

static void test_all(MPI_Request* requests, MPI_Status* statuses) {
    for (int done = 0; !done;) MPI_Testall(4, requests, &done, statuses ? statuses : MPI_STATUSES_IGNORE);
}

static void any(int waiting, MPI_Request* requests, MPI_Status* statuses) {
    for (int index = 0, done = 1; !done || index != MPI_UNDEFINED;) {
        MPI_Status status, *wanted = statuses ? &status : MPI_STATUS_IGNORE;
        if (waiting) MPI_Waitany(4, requests, &index, wanted);
        if (!waiting) MPI_Testany(4, requests, &index, &done, wanted);
        if (statuses && done && index != MPI_UNDEFINED) statuses[index] = status;
    }
}

static void some(int waiting, MPI_Request* requests, MPI_Status* statuses) {
    for (int count = 0, indices[4]; count != MPI_UNDEFINED;) {
        MPI_Status found[4], *wanted = statuses ? found : MPI_STATUSES_IGNORE;
        (waiting ? MPI_Waitsome : MPI_Testsome)(4, requests, &count, indices, wanted);
        for (int i = 0; statuses && i < count; ++i) statuses[indices[i]] = found[i];
    }
}

static void wait_any(MPI_Request* requests, MPI_Status* statuses) { any(1, requests, statuses); }
static void test_any(MPI_Request* requests, MPI_Status* statuses) { any(0, requests, statuses); }
static void wait_some(MPI_Request* requests, MPI_Status* statuses) { some(1, requests, statuses); }
static void test_some(MPI_Request* requests, MPI_Status* statuses) { some(0, requests, statuses); }

// Form F gets the tags 4F+1 and 4F+2 with statuses, and 4F+3 and 4F+4 without.
static void all_forms(void) {
    void (*const forms[])(MPI_Request*, MPI_Status*) = {wait_each, test_each, wait_all,  test_all,
                                                        wait_any,  test_any,  wait_some, test_some};
    MPI_Request inactive;
    MPI_Recv_init(data[2], 1, MPI_INT, 0, 99, WORLD, &inactive);
    for (int round = 0, tag = 1; round < 16; ++round, tag += 2) {
        MPI_Request requests[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, inactive, MPI_REQUEST_NULL};
        MPI_Status statuses[4];
        if (world_rank() == 0) {
            MPI_Irecv(data[0], 128, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
            MPI_Irecv(data[1], 128, MPI_INT, 1, MPI_ANY_TAG, WORLD, &requests[3]);
        } else {
            MPI_Isend(data[0], tag, MPI_INT, 0, tag, WORLD, &requests[1]);
            MPI_Isend(data[1], tag + 1, MPI_INT, 0, tag + 1, WORLD, &requests[3]);
        }
        forms[round / 2](requests, round % 2 ? NULL : statuses);
        REQUIRE(requests[1] == MPI_REQUEST_NULL && requests[2] == inactive &&
                requests[3] == MPI_REQUEST_NULL);
        if (world_rank() == 0 && round % 2 == 0) print("form", &statuses[1]), print("form", &statuses[3]);
    }
    MPI_Request_free(&inactive);
}

static MPI_Request transfer(int tag) {
    MPI_Request request;
    if (world_rank() == 0) MPI_Irecv(data[tag % 3], 128, MPI_INT, 1, tag, WORLD, &request);
    if (world_rank() == 1) MPI_Issend(data[tag % 3], tag, MPI_INT, 0, tag, WORLD, &request);
    return request;
}

static void copied_and_moved(void) {
    MPI_Request* before = malloc(2 * sizeof(MPI_Request));
    before[0] = transfer(41);
    before[1] = transfer(42);
    MPI_Request after[2] = {before[1], before[0]};
    free(before);
    MPI_Waitall(2, after, MPI_STATUSES_IGNORE);

    MPI_Request converted = MPI_Request_f2c(MPI_Request_c2f(transfer(43)));
    MPI_Wait(&converted, MPI_STATUS_IGNORE);
}

// More requests than a wrapper would keep on its stack.
static void many(void) {
    static MPI_Request requests[300];
    static int values[300];
    for (int i = 0; i < 300; ++i) {
        if (world_rank() == 0) MPI_Irecv(&values[i], 1, MPI_INT, 1, 1000 + i, WORLD, &requests[i]);
        if (world_rank() == 1) MPI_Isend(&values[i], 1, MPI_INT, 0, 1000 + i, WORLD, &requests[i]);
    }
    MPI_Waitall(300, requests, MPI_STATUSES_IGNORE);
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
}

static void cancelled_and_freed(void) {
    MPI_Request request;
    MPI_Status status;
    int flag = 0;
    MPI_Irecv(data[0], 1, MPI_INT, MPI_ANY_SOURCE, 50, WORLD, &request);
    for (int poll = 0; poll < 5; ++poll) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    printf("cancelled: %d\n", flag);

    if (world_rank() == 1) {
        MPI_Isend(data[0], 51, MPI_INT, 0, 51, WORLD, &request);
        MPI_Request_free(&request);
    } else {
        MPI_Recv(data[0], 128, MPI_INT, 1, 51, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    all_forms();
    copied_and_moved();
    many();
    cancelled_and_freed();
    MPI_Finalize();
    return 0;
}
