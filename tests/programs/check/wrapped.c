// A code that calls MPI through functions of its own. Each argument names something to do.
#include "scenario.h"

static void mp_comm_dup(MPI_Comm* copy) { MPI_Comm_dup(SELF, copy); }
// Nothing in these names says that they are wrappers.
static void twin(MPI_Comm* copy) { mp_comm_dup(copy); }
static void new_hints(MPI_Info* info) { MPI_Info_create(info); }

static MPI_Comm comm;
static MPI_Info info;

static void set_up(void) {
    mp_comm_dup(&comm);  // in set_up
    new_hints(&info);
}

static void solve(void) {
    mp_comm_dup(&comm);  // in solve
}

static void restart(void) { twin(&comm); }
static void output(void) { new_hints(&info); }

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; ++i) {
        if (is(argv[i], "set-up")) set_up();
        if (is(argv[i], "solve")) solve();
        if (is(argv[i], "restart")) restart();
        if (is(argv[i], "output")) output();
    }
    return MPI_Finalize();
}
