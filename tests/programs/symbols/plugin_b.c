// The same machine code as plugin_a.c, so only the module tells its calls apart.
#include <mpi.h>

void run(void) {
    MPI_Info info;
    MPI_Info_create(&info);  // expect: info-leak
}
