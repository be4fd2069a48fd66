// two_mpis LIBMPI PLUGIN idle|asked: looks into one MPI, and then runs a plugin that brings another.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    static char version[1 << 16];
    int length = 0;
    void* first = dlopen(argv[1], RTLD_NOW);
    int (*get_version)(char*, int*) = dlsym(first, "MPI_Get_library_version");
    if (argv[argc - 1][0] == 'a') get_version(version, &length);
    dlclose(first);
    void* plugin = dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL);
    ((void (*)(void))dlsym(plugin, "work"))();
    ((void (*)(void))dlsym(plugin, "finish"))();
    puts("done");
    return 0;
}
