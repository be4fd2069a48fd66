// Application code that makes and frees handles inside MPI calls, on 2 ranks.
// Built with -O2, so that a callback's last call is a jump and seems to come from inside MPI.
#include "handles/grequest.h"

static MPI_Comm inner[3];
static MPI_Info info;
static MPI_Datatype type;
static MPI_Group group;

static int copy_attribute(MPI_Comm old, int key, void* extra, void* in, void* out, int* keep) {
    (void)old, (void)key, (void)extra, (void)in;
    *(MPI_Comm**)out = &inner[1];
    *keep = 1;
    return MPI_Comm_split(SELF, 0, 0, &inner[1]);
}

static int delete_attribute(MPI_Comm dying, int key, void* value, void* extra) {
    (void)key, (void)extra;
    int size;
    MPI_Comm_size(dying, &size);
    return MPI_Comm_free((MPI_Comm*)value);
}

static void on_error(MPI_Comm* comm, int* error, ...) {
    (void)comm;
    MPI_Info_create(&info);  // expect: info-leak x2
    printf("error is other: %d\n", *error == MPI_ERR_OTHER);
}

static void add(void* in, void* inout, int* count, MPI_Datatype* element) {
    MPI_Type_contiguous(*count, *element, &type);  // expect: datatype-leak x2
    *(int*)inout += *(int*)in;
}

static int free_group(void* state) {
    (void)state;
    return MPI_Group_free(&group);
}

static void attributes(void) {
    int key;
    MPI_Comm outer, copy;
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, NULL);
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner[0]);
    MPI_Comm_set_attr(outer, key, &inner[0]);
    MPI_Comm_dup(outer, &copy);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&outer);

    // MPI_Finalize deletes this one.
    MPI_Comm_dup(WORLD, &inner[2]);
    MPI_Comm_set_attr(SELF, key, &inner[2]);
    MPI_Comm_free_keyval(&key);
}

static void handler_op_and_grequest(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_call_errhandler(WORLD, MPI_ERR_OTHER);

    MPI_Op op;
    int in = 1, sum = 2;
    MPI_Op_create(add, 1, &op);
    MPI_Reduce_local(&in, &sum, 1, MPI_INT, op);
    MPI_Op_free(&op);

    static State state;
    MPI_Comm_group(WORLD, &group);
    MPI_Grequest_start(on_query, free_group, on_cancel, &state, &state.request);
    MPI_Grequest_complete(state.request);
    MPI_Wait(&state.request, MPI_STATUS_IGNORE);
}

// MPI's I/O layer calls MPI itself, and keeps some of what it makes.
static void collective_write(void) {
    MPI_File file;
    int rank = world_rank();
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    attributes();
    handler_op_and_grequest();
    collective_write();
    MPI_Finalize();
    return 0;
}
