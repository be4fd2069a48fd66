// The description of the ABI is an info object that the caller owns.
#include "scenario.h"

int main(int argc, char** argv) {
    MPI_Info freed, kept;
    MPI_Init(&argc, &argv);
    MPI_Abi_get_info(&freed);
    if (freed == MPI_INFO_NULL) return MPI_Finalize();  // The MPI's own ABI need not be described.
    MPI_Info_free(&freed);
    MPI_Abi_get_info(&kept);  // expect[described]: info-leak
    puts("described");
    return MPI_Finalize();
}
