// A library keeps a copy of a communicator, until the attribute goes that it has set on `owner`.
#include "scenario.h"

static MPI_Comm copy;

static int forget(MPI_Comm owner, int key, void* value, void* state) {
    (void)owner, (void)key, (void)state;
    return MPI_Comm_free(value);
}

static void attach(MPI_Comm owner) {
    int key;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
    MPI_Comm_set_attr(owner, key, &copy);
    MPI_Comm_free_keyval(&key);
}

int main(int argc, char** argv) {
    MPI_Info unrelated;
    MPI_Init(&argc, &argv);
    attach(is(argv[1], "world") ? WORLD : SELF);
    MPI_Info_create(&unrelated);
    return MPI_Finalize();
}
