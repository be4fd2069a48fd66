// The same scenario as leaky.F90 and leaky.py.
#include "scenario.h"

static void combine(void* in, void* inout, int* length, MPI_Datatype* type) {}
static int query(void* state, MPI_Status* status) { return MPI_SUCCESS; }
static int release(void* state) { return MPI_SUCCESS; }
static int cancel(void* state, int complete) { return MPI_SUCCESS; }

static void exchange(int other) {
    static int out, in;
    MPI_Request dropped, awaited;
    for (int step = 0; step < 3; ++step) {
        MPI_Irecv(&in, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &awaited);
        MPI_Isend(&out, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &dropped);  // expect: request-leak x6
        MPI_Wait(&awaited, MPI_STATUS_IGNORE);
    }
}

int main(void) {
    int value = 0, keyval;
    MPI_Request persistent, generalized;
    MPI_Group group, freed;
    MPI_Op op;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Info info;
    MPI_Init(NULL, NULL);
    const int other = 1 - world_rank();
    exchange(other);
    MPI_Send_init(&value, 1, MPI_INT, other, 1, MPI_COMM_WORLD,  // expect: persistent-request-leak x2
                  &persistent);
    MPI_Grequest_start(query, release, cancel, NULL, &generalized);  // expect: request-leak x2
    MPI_Grequest_complete(generalized);
    MPI_Comm_group(MPI_COMM_WORLD, &group);  // expect: group-leak x2
    MPI_Comm_group(MPI_COMM_SELF, &freed);
    MPI_Group_free(&freed);
    MPI_Op_create(combine, 1, &op);       // expect: op-leak x2
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);  // expect: comm-leak x2
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    MPI_Type_contiguous(2, MPI_INT, &type);                           // expect: datatype-leak x2
    MPI_Info_create(&info);                                           // expect: info-leak x2
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN,  // expect: keyval-leak x2
                           &keyval, NULL);
    return MPI_Finalize();
}
