// errors CASE: errors that MPI raises, calls that come too early, and large tags. Two ranks.
#include "scenario.h"

// clang-format off
int main(int argc, char** argv) {
    const char* name = argv[1];
    int x = 0, flag = 0, *limit = NULL;
    if (is(name, "early")) MPI_Comm_rank(WORLD, &x);  // too early
    MPI_Initialized(&flag);
    MPI_Get_version(&x, &flag);
    MPI_Init(&argc, &argv);
    const int rank = world_rank();
    MPI_Barrier(WORLD);  // No rank fails while the other is still in MPI_Init.

    if (is(name, "returned")) MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if ((is(name, "returned") || is(name, "fatal")) && rank == 1)
        MPI_Comm_get_attr(WORLD, MPI_KEYVAL_INVALID, &limit, &flag);  // expect[returned, fatal]: call-failed
    if (is(name, "explained") && rank == 1) MPI_Send(&x, -1, MPI_INT, 0, 0, WORLD);  // expect[explained]: invalid-argument
    if (is(name, "no-file")) {
        MPI_File file;
        REQUIRE(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
    }
    if (is(name, "tag") || is(name, "tag-asked")) {
        for (int tag = 32767; rank == 0 && tag < 32770; ++tag) MPI_Send(&x, 1, MPI_INT, 1, tag, WORLD);  // expect[tag]: unportable-tag
        for (int tag = 32767; rank == 1 && tag < 32770; ++tag) MPI_Recv(&x, 1, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE);
        if (is(name, "tag-asked") && rank == 1) MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &limit, &flag);
    }
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}
