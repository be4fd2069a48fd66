// A program that was built for an MPI with more functions than the one that it runs with. With LIBRARY, a
// library that has the one that it misses, to link against.
#ifdef LIBRARY
int MISSING(void) { return 0; }
#else
#include <mpi.h>
int MISSING(void);
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MISSING();
    return MPI_Finalize();
}
#endif
