// error_jumps longjmp|throw|return: error handlers that leave their calls. Only the last group leaks.
#include <setjmp.h>

#include "places.h"

static const char* how;
static jmp_buf* back;
static void (*in_handler)();

static void leave(MPI_Comm*, int*, ...) {
    if (auto* action = in_handler) {
        in_handler = nullptr;
        action();
    }
    if (is(how, "longjmp")) longjmp(*back, 1);
    if (is(how, "throw")) throw 1;
}

template <class Action>
static void attempt(Action action) {
    jmp_buf here;
    jmp_buf* outer = back;
    back = &here;
    try {
        if (setjmp(here) == 0) action();
    } catch (int) {
    }
    back = outer;
}

static int data[2];
static MPI_Request requests[2];

static void complete(int form) {
    int flag = 0, index = 0;
    if (form == 0) MPI_Wait(requests, MPI_STATUS_IGNORE);
#if OMPI_MAJOR_VERSION >= 5  // Without statuses it loses the error: see docs/coverage.md.
    MPI_Status status;
    if (form == 1) MPI_Waitall(1, requests, &status);
#else
    if (form == 1) MPI_Waitall(1, requests, MPI_STATUSES_IGNORE);
#endif
    if (form == 2) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    while (form == 3 && !flag && MPI_Test(requests, &flag, MPI_STATUS_IGNORE) == MPI_SUCCESS) {
    }
}

// The second request is only a bystander.
static void truncate_a_message(int form, bool persistent) {
    if (world_rank() == 1) {
        MPI_Send(data, 2, MPI_INT, 0, 0, WORLD);
        MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    (persistent ? MPI_Recv_init : MPI_Irecv)(data, 1, MPI_INT, 1, 0, WORLD, requests);
    if (persistent) MPI_Start(requests);
    MPI_Irecv(data + 1, 1, MPI_INT, 0, 0, SELF, requests + 1);
    attempt([=] { complete(form); });
    printf("form %d, persistent %d: null %d\n", form, persistent, requests[0] == MPI_REQUEST_NULL);
    if (requests[0] == MPI_REQUEST_NULL) MPI_Recv_init(data, 1, MPI_INT, 1, 0, WORLD, requests);
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
    MPI_Send(data, 1, MPI_INT, 0, 0, SELF);
    MPI_Wait(requests + 1, MPI_STATUS_IGNORE);
}

static void fail() {
    attempt([] { MPI_Send(data, 1, MPI_INT, 99, 0, WORLD); });
}

int main(int, char** argv) {
    how = argv[1];
    MPI_Init(nullptr, nullptr);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(leave, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(SELF, handler);
    MPI_Errhandler_free(&handler);

    for (int form = 0; form < 8; ++form) truncate_a_message(form / 2, form % 2 == 1);
    // A call that fails before it touches its request.
    MPI_Irecv(data, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, requests);
    attempt([] { MPI_Waitany(1, requests, nullptr, MPI_STATUS_IGNORE); });
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    // From one handler back into another.
    in_handler = fail;
    for (int round = 0; round < 100; ++round) fail();

    MPI_Barrier(WORLD);
    if (world_rank() == 0) leak_a_group();
    return MPI_Finalize();
}
