// Loops that test one request for long enough to take the recorder's short way, and what can end them.
// Rank 0 prints how often each test was in vain.
#include <unistd.h>

#include <initializer_list>
#include <stdexcept>
#include <thread>

#include "mpitrace/mpitrace.h"
#include "scenario.h"

enum Form { test, testany, testall };
enum Ending { message, persistent, error, exception };

static void throw_error(MPI_Comm*, int*, ...) { throw std::runtime_error("from the handler"); }

[[gnu::noinline]] static bool is_over(Form form, MPI_Request* request,
                                      MPI_Status* status = MPI_STATUS_IGNORE) {
    int done = 0, index = 0;
    const int code = form == test      ? MPI_Test(request, &done, status)
                     : form == testany ? MPI_Testany(1, request, &index, &done, status)
                                       : MPI_Testall(1, request, &done, status);
    return code != MPI_SUCCESS || done != 0;
}

static void receive(Form form, Ending ending, MPI_Comm comm) {
    int value = 0;
    long in_vain = 0;
    MPI_Request request;
    MPI_Status status{};
    if (ending == persistent) {
        MPI_Recv_init(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
        MPI_Start(&request);
    } else {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    }
    try {
        while (!is_over(form, &request, ending == persistent ? &status : MPI_STATUS_IGNORE)) ++in_vain;
        REQUIRE(ending != exception);
    } catch (const std::runtime_error&) {
        REQUIRE(ending == exception);
    }
    if (ending == persistent) REQUIRE(status.MPI_TAG == persistent);
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    printf("%ld\n", in_vain);
}

static void end_in_every_way() {
    MPI_Errhandler thrower;
    MPI_Comm_create_errhandler(throw_error, &thrower);
    for (const auto ending : {message, persistent, error, exception}) {
        MPI_Comm_set_errhandler(WORLD, ending == exception ? thrower : MPI_ERRORS_RETURN);
        for (const auto form : {test, testany, testall, test, testany, testall}) {
            MPI_Barrier(WORLD);
            const int values[2] = {};
            if (world_rank() == 0) {
                receive(form, ending, WORLD);
            } else {
                usleep(10000);
                MPI_Send(values, ending >= error ? 2 : 1, MPI_INT, 0, ending, WORLD);
            }
        }
    }
    MPI_Errhandler_free(&thrower);
}

// Nothing but the request, the function or a caller further up changes from one loop to the next.
static void change_without_notice() {
    MPI_Request requests[2];
    for (auto& request : requests) MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, SELF, &request);
    for (int poll = 0; poll < 300000; ++poll) is_over(test, &requests[poll / 1000 % 3 == 0]);  // requests
    for (int poll = 0; poll < 300000; ++poll) is_over(Form(poll / 1000 % 3), requests);        // functions
    for (int round = 0; round < 100; ++round) {
        for (int poll = 0; poll < 1000; ++poll) is_over(test, requests);  // one caller
        for (int poll = 0; poll < 2000; ++poll) is_over(test, requests);  // another caller
    }
    for (int sent = 0; sent < 2; ++sent) MPI_Send(nullptr, 0, MPI_INT, 0, 0, SELF);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void spin(MPI_Request* request, int polls) {
    while (polls-- > 0 && !is_over(test, request)) continue;
}

// Between two tests another thread replaces the request by one with the same value.
static void change_by_another_thread() {
    MPI_Request request;
    MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, SELF, &request);
    for (int round = 0; round < 20; ++round) {
        spin(&request, 50000);
        std::thread([&] {
            MPI_Send(nullptr, 0, MPI_INT, 0, 0, SELF);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            if (round < 19) MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, SELF, &request);
        }).join();
    }
}

// A thread inherits the stack and the location of one that ended in a spin.
static void go_on_in_another_thread() {
    for (int round = 0; round < 40; ++round) {
        MPI_Request request;
        MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, SELF, &request);
        for (int turn = 0; turn < 2; ++turn) {
            std::thread([&] {
                mpitrace_region_end();
                spin(&request, 50000);
            }).join();
            if (turn == 0) MPI_Send(nullptr, 0, MPI_INT, 0, 0, SELF);
        }
    }
}

int main(int, char** argv) {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    if (is(argv[1], "endings")) end_in_every_way();
    if (is(argv[1], "changes")) change_without_notice();
    if (is(argv[1], "replaced")) change_by_another_thread();
    if (is(argv[1], "inherited")) go_on_in_another_thread();
    return MPI_Finalize();
}
