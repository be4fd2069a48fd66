// Exceptions that pass through MPI and the wrappers, and the calls after them.
#include <stdexcept>

#include "scenario.h"

static void throw_error(MPI_Comm*, int*, ...) { throw std::runtime_error("from the handler"); }

struct Group {
    MPI_Group handle;
    Group() { MPI_Comm_group(MPI_COMM_SELF, &handle); }
    ~Group() { MPI_Group_free(&handle); }
};

template <class Action>
static void expect_exception(Action action) {
    try {
        const Group freed_while_unwinding;
        action();
        REQUIRE(false);
    } catch (const std::exception& error) {
        printf("caught: %s\n", error.what());
    }
}

int main() {
    MPI_Init(nullptr, nullptr);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);

    int value = 0;
    MPI_Request request;
    expect_exception([] { throw std::logic_error("from the application"); });
    expect_exception([&] {
        MPI_Send(&value, 1, MPI_INT, 0, -5, MPI_COMM_WORLD);  // expect: invalid-argument x2
    });
    expect_exception([&] {
        MPI_Isend(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD, &request);  // expect: invalid-argument x2
    });
    expect_exception([] { MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER); });

    MPI_Info info;
    MPI_Info_create(&info);  // expect: info-leak x2
    return MPI_Finalize();
}
