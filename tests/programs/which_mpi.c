// Names the MPI that it was compiled with.
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int started = 0;
    MPI_Initialized(&started);  // Keeps libmpi among the program's libraries.
#if defined(OPEN_MPI)
    printf("openmpi %d\n", OMPI_MAJOR_VERSION);
#elif defined(MPICH)
    puts("mpich");
#else
    puts("other");
#endif
    return started;
}
