#include <mpi.h>

struct Layout {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    Layout() { MPI_Type_contiguous(2, MPI_INT, &type); }
    ~Layout() { MPI_Type_free(&type); }
};

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    Layout layout;
    MPI_Finalize();
}
