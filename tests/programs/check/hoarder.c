// Keeps handles: as many requests as the argument says, or else communicators until MPI ends the job.
#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Info info;
    MPI_Info_create(&info);
    for (int i = 0; argc > 1 && i < atoi(argv[1]); ++i) {
        MPI_Request request;
        MPI_Isend(&i, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    }
    while (argc == 1) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
    }
    MPI_Finalize();
}
