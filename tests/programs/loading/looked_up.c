// looked_up LIBMPI [leak]: a program that links some calls, and looks others up in MPI's own library.
#include <dlfcn.h>

#include "scenario.h"

int main(int argc, char** argv) {
    const int leaking = leaks(argc - 1, argv + 1);
    MPI_Init(&argc, &argv);
    void* library = dlopen(argv[1], RTLD_NOW);
    __typeof__(MPI_Comm_dup)* duplicate = dlsym(library, "MPI_Comm_dup");
    __typeof__(MPI_Wait)* wait = dlsym(library, "PMPI_Wait");
    MPI_Comm copy;
    MPI_Request request;
    duplicate(WORLD, &copy);  // expect: comm-leak x2
    MPI_Ibarrier(copy, &request);
    wait(&request, MPI_STATUS_IGNORE);
    TIDY(MPI_Comm_free(&copy));
    return MPI_Finalize();
}
