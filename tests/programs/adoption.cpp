// A code that already leaks. Each argument names something to do.
#include "scenario.h"

// Stands for a checkout at any path, and for edits that move all lines.
#ifndef SOURCE
#define SOURCE "/checkout/src/solver.cpp"
#define FIRST_LINE 100
#endif
#line FIRST_LINE SOURCE

namespace {

template <class Value>
struct Grid {
    void split(const char* /*why*/) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
    }
};

void make_info() {
    MPI_Info info;
    MPI_Info_create(&info);
}

void set_up() { make_info(); }
void restart() { make_info(); }

void make_keyval() {
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
}

void left(MPI_Group* group) { REQUIRE(MPI_Comm_group(MPI_COMM_WORLD, group) == MPI_SUCCESS); }
void right(MPI_Group* group) { REQUIRE(MPI_Comm_group(MPI_COMM_WORLD, group) == 0); }

// Both groups have one value, and a copy is freed: nothing tells which of them is left.
void guess(bool left_first) {
    MPI_Group groups[2];
    (left_first ? left : right)(&groups[0]);
    (left_first ? right : left)(&groups[1]);
    REQUIRE(groups[0] == groups[1]);
    MPI_Group copy = groups[0];
    MPI_Group_free(&copy);
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; ++i) {
        if (is(argv[i], "split")) Grid<double>().split("to solve");
        if (is(argv[i], "set-up")) set_up();
        if (is(argv[i], "restart")) restart();
        if (is(argv[i], "apart") && world_rank() == 0) set_up();
        if (is(argv[i], "apart") && world_rank() == 1) restart();
        if (is(argv[i], "keyval")) make_keyval();
        if (is(argv[i], "left-first") || is(argv[i], "right-first")) guess(is(argv[i], "left-first"));
        if (is(argv[i], "abort")) MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
    return 0;
}
