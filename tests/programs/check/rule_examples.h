// What the examples of docs/rules.md take for granted. The test appends them, and run_example.
#include <pthread.h>

#include "scenario.h"

static int peer, x, y;

static void combine(void* in, void* inout, int* length, MPI_Datatype* type) {}
static void on_error(MPI_Comm* comm, int* code, ...) {}
static int query(void* state, MPI_Status* status) { return MPI_SUCCESS; }
static int release(void* state) { return MPI_SUCCESS; }
static int cancel(void* state, int complete) { return MPI_SUCCESS; }

static void* ask_rank(void* unused) {
    MPI_Comm_rank(MPI_COMM_WORLD, &x);
    return NULL;
}

static void run_example(const char* name);

int main(int argc, char** argv) {
    const int starts_mpi = is(argv[1] + 1, "call-before-init");
    starts_mpi ? run_example(argv[1]) : (void)MPI_Init(&argc, &argv);
    peer = 1 - world_rank();
    for (int i = 1 + starts_mpi; i < argc; ++i) run_example(argv[i]);
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (!finalized) MPI_Barrier(MPI_COMM_WORLD);
    if (!finalized) MPI_Finalize();
}
