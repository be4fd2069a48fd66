// Says which MPI it runs with.
#include <mpi.h>
#include <stdio.h>

int main(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    puts(version);
    return 0;
}
