// fortran_names PLUGIN now|lazy|lookup: makes a keyval by Fortran's name for the call, which in Open MPI
// reaches no C function. With LIBRARY, the plugin, which is loaded with RTLD_DEEPBIND and closed again.
#include <dlfcn.h>

#include "scenario.h"

typedef void Create(void*, void*, int*, MPI_Aint*, int*);
static int keyval, error;
static MPI_Aint state;
static void callback(void) {}

#ifdef LIBRARY
Create mpi_comm_create_keyval_;
void work(void) {
    mpi_comm_create_keyval_(callback, callback, &keyval, &state, &error);  // expect[now]: keyval-leak
}
#else
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    void* plugin = dlopen(argv[1], (is(argv[2], "now") ? RTLD_NOW : RTLD_LAZY) | RTLD_DEEPBIND);
    if (is(argv[2], "lookup")) {
        Create* create = dlsym(plugin, "mpi_comm_create_keyval_");
        create(callback, callback, &keyval, &state, &error);  // expect[lookup]: keyval-leak
    } else {
        ((void (*)(void))dlsym(plugin, "work"))();
    }
    dlclose(plugin);
    return MPI_Finalize();
}
#endif
