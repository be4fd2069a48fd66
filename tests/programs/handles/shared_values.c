// MPI gives one value to several live handles, and some values need no release. On 2 ranks.
#include "scenario.h"

static int value;

static void ready_made_requests(int peer) {
    MPI_Request first, second, third;
    MPI_Isend(&value, 1, MPI_INT, peer, 1, WORLD, &first);  // expect: request-leak x2
    MPI_Isend(&value, 1, MPI_INT, peer, 2, WORLD, &second);
    MPI_Isend(&value, 1, MPI_INT, peer, 3, WORLD, &third);  // expect: request-leak x2
    for (int tag = 1, got; tag <= 3; ++tag) MPI_Recv(&got, 1, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&second, MPI_STATUS_IGNORE);

    MPI_Request all[5];
    MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[0]);
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[1]);
    MPI_Ibarrier(SELF, &all[2]);
    MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[3]);  // expect: request-leak x2
    MPI_Ibarrier(SELF, &all[4]);                                      // expect: request-leak x2
#if defined(OPEN_MPI) || MPI_VERSION >= 4                             // MPICH 3 makes new requests here.
    REQUIRE(all[0] == all[3] && all[2] == all[4]);
#endif
    MPI_Waitall(3, all, MPI_STATUSES_IGNORE);
}

static void groups_of_communicators(void) {
    MPI_Comm copy;
    MPI_Group first, second, third;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_group(WORLD, &first);
    MPI_Comm_group(WORLD, &second);  // expect: group-leak x2
    MPI_Comm_group(copy, &third);
    REQUIRE(first == second);
    MPI_Group_free(&first);
    MPI_Group_free(&third);
    MPI_Comm_free(&copy);
}

static void contents_of_a_datatype(void) {
    MPI_Datatype inner, outer, freed, kept, predefined;
    int count;
    MPI_Aint address;
    MPI_Type_contiguous(2, MPI_INT, &inner);
    MPI_Type_contiguous(3, inner, &outer);
    MPI_Type_get_contents(inner, 1, 0, 1, &count, &address, &predefined);
    MPI_Type_get_contents(outer, 1, 0, 1, &count, &address, &freed);
    MPI_Type_get_contents(outer, 1, 0, 1, &count, &address, &kept);  // expect: datatype-leak x2
    MPI_Type_free(&freed);
    MPI_Type_free(&inner);
    MPI_Type_free(&outer);
}

static void values_that_need_no_release(void) {
    MPI_Group world, empty;
    MPI_Comm_group(SELF, &world);
    MPI_Group_difference(world, world, &empty);
    REQUIRE(empty == MPI_GROUP_EMPTY);
    MPI_Group_incl(world, 0, &value, &empty);
    MPI_Group_incl(world, 0, &value, &empty);
    MPI_Group_free(&empty);
    MPI_Group_free(&world);

    MPI_Comm none;
    MPI_Comm_split(WORLD, MPI_UNDEFINED, 0, &none);
    MPI_Comm_get_parent(&none);

    MPI_Message message;
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    REQUIRE(message == MPI_MESSAGE_NO_PROC);

    MPI_Datatype type;
    MPI_Type_create_f90_integer(4, &type);
    MPI_Type_create_f90_real(6, 30, &type);
    MPI_Type_create_f90_complex(6, 30, &type);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 4, &type);

    MPI_Errhandler predefined;
    MPI_Comm_get_errhandler(WORLD, &predefined);
}

static void calls_that_release_nothing(void) {
    MPI_Request peeked, cancelled;
    MPI_Ibarrier(WORLD, &peeked);  // expect: request-leak x2
    await(peeked);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &cancelled);  // expect: request-leak x2
    MPI_Cancel(&cancelled);
}

static void a_value_handed_out_unseen(void) {
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_free(&type);
    PMPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&type);

    MPI_Request request;
    for (int unseen = 0; unseen < 2; ++unseen) {
        (unseen ? PMPI_Irecv : MPI_Irecv)(&value, 1, MPI_INT, 0, 0, SELF, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    ready_made_requests(1 - world_rank());
    groups_of_communicators();
    contents_of_a_datatype();
    values_that_need_no_release();
    calls_that_release_nothing();
    a_value_handed_out_unseen();
    return MPI_Finalize();
}
