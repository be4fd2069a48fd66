// A library whose meshes each hold two communicators and a file.
#include <mpi.h>

void open_mesh(void) {
    MPI_Comm all, row;
    MPI_File file;
    MPI_Comm_dup(MPI_COMM_WORLD, &all);
    MPI_Comm_split(all, 0, 0, &row);
    MPI_File_open(row, "mesh", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
}
