#include <mpi.h>

void run(void) {
    MPI_Info info;
    MPI_Info_create(&info);  // expect: info-leak x2
}
