// plugin_host LIBRARY...: loads each privately, and calls its run(). With STUB, a serial library's own MPI;
// with REAL, one that uses the real thing.
#include <dlfcn.h>
#include <stdio.h>

#if defined STUB
int MPI_Init(int* argc, char*** argv) { return 0; }
void run(void) { MPI_Init(0, 0); }
#elif defined REAL
#include <mpi.h>
void run(void) {
    MPI_Init(0, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
#else
int main(int argc, char** argv) {
    for (int i = 1; i < argc; i++) ((void (*)(void))dlsym(dlopen(argv[i], RTLD_NOW), "run"))();
    return fputs("done\n", stdout) < 0;
}
#endif
