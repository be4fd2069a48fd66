// Releases handles that Fortran made, and makes others for Fortran to release.
#include <mpi.h>

void free_in_c(const MPI_Fint* fortran_group, const MPI_Fint* fortran_request) {
    MPI_Group group = MPI_Group_f2c(*fortran_group);
    MPI_Request request = MPI_Request_f2c(*fortran_request);
    MPI_Group_free(&group);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void make_in_c(MPI_Fint* fortran_comm, MPI_Fint* fortran_datatype) {
    MPI_Comm comm;
    MPI_Datatype datatype;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(3, MPI_INT, &datatype);
    *fortran_comm = MPI_Comm_c2f(comm);
    *fortran_datatype = MPI_Type_c2f(datatype);
}
