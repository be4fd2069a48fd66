// A program for an MPI that nobody knows. With LIBRARY, that MPI, which calls its own functions.
#include <stdio.h>

int MPI_Init(int* argc, char*** argv);
int MPI_Get_version(int* major, int* minor);
int MPI_Comm_size(const char* comm, long* size);

#ifdef LIBRARY
int PMPI_Init(int* argc, char*** argv) { return argc == NULL || argv == NULL; }
int PMPI_Initialized(int* flag) { return *flag = 0; }
int PMPI_Get_version(int* major, int* minor) { return *major = 9, *minor = 1, 0; }
int PMPI_Comm_size(const char* comm, long* size) { return *size = comm[0] * 0x100000000, 0; }
int PMPI_Get_library_version(char* text, int* length) {
    int major = 0;
    int minor = 0;
    MPI_Get_version(&major, &minor);
    return *length = sprintf(text, "Homespun MPI %d.%d (no MPICH)", major, minor), 0;
}
#pragma weak MPI_Init = PMPI_Init
#pragma weak MPI_Get_version = PMPI_Get_version
#pragma weak MPI_Comm_size = PMPI_Comm_size
#else
int main(int argc, char** argv) {
    long size = 0;
    const int code = MPI_Init(&argc, &argv) + MPI_Comm_size("world", &size);
    printf("%d %lx\n", code, size);
    return 4;
}
#endif
