// plugin_host PLUGIN now|lazy: loads a plugin with RTLD_DEEPBIND, runs it and unloads it. The host has no MPI
// unless it is built with WITH_MPI. With LIBRARY, the plugin; with EAGER too, one that starts MPI as it is
// loaded. With PROFILED, a host that has gprof's start-up function for all modules.
#include <dlfcn.h>
#include <stddef.h>
#if defined(LIBRARY) || defined(WITH_MPI)
#include <mpi.h>
#endif

#ifdef LIBRARY
#ifdef EAGER
__attribute__((constructor)) static void start(void) { MPI_Init(NULL, NULL); }
#endif
void work(void) {
    int started = 0;
    MPI_Group group;
    MPI_Initialized(&started);
    if (!started) MPI_Init(NULL, NULL);
    MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak x2
}
void finish(void) { MPI_Finalize(); }
#else
#ifdef PROFILED
void __gmon_start__(void) {}
#endif
int main(int argc, char** argv) {
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    void* plugin = dlopen(argv[argc - 2], (argv[argc - 1][0] == 'n' ? RTLD_NOW : RTLD_LAZY) | RTLD_DEEPBIND);
    ((void (*)(void))dlsym(plugin, "work"))();
#ifdef WITH_MPI
    dlclose(plugin);
    MPI_Finalize();
#else
    ((void (*)(void))dlsym(plugin, "finish"))();
#endif
    return 0;
}
#endif
