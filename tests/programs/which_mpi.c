// Names the MPI that it was compiled with.
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int started = 0;
    MPI_Initialized(&started);  // Keeps libmpi among the program's libraries.
#if defined(OPEN_MPI)
    printf("openmpi %d\n", OMPI_MAJOR_VERSION);
#elif defined(MPICH)
    fputs("mpich\n", stdout);
#else
    fputs("other\n", stdout);
#endif
    return started;
}
