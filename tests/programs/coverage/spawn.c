// Starts two copies of itself, twice. Only the children leak.
#include "scenario.h"

static void talk(MPI_Comm inter, int is_child) {
    MPI_Comm merged;
    int value = 1;
    if (world_rank() == 0) MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(inter, is_child, &merged);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, merged);
    REQUIRE(value == 3);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
}

int main(int argc, char** argv) {
    MPI_Comm inter;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&inter);
    if (inter != MPI_COMM_NULL) {
        MPI_Info info;
        MPI_Info_create(&info);  // expect: info-leak x4
        talk(inter, 1);
    } else {
        for (int round = 0; round < 2; ++round) {
            MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                           MPI_ERRCODES_IGNORE);
            talk(inter, 0);
        }
    }
    return MPI_Finalize();
}
