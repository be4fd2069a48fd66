// Links no MPI. Loads a library that does, runs its main, and unloads it.
#include <dlfcn.h>

int main(int argc, char** argv) {
    void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char**) = (int (*)(int, char**))dlsym(library, "main");
    return run(argc - 1, argv + 1) || dlclose(library);
}
