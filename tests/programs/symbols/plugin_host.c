// Loads, runs and unloads each plugin that it is given. The loader puts each where the last one was.
#include <dlfcn.h>

#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; ++i) {
        void* plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        REQUIRE(plugin);
        void (*run)(void) = (void (*)(void))dlsym(plugin, "run");
        run();
        if (i + 1 < argc) dlclose(plugin);
    }
    return MPI_Finalize();
}
