// Prints how many bytes of the caller's stack each kind of call takes, the first time.
#include <mpitrace/mpitrace.h>

#include "places.h"

static int in, out;

static void query(void) { MPI_Comm_size(WORLD, &out); }

static void full_buffer(void) {
    for (int call = 0; call < 100000; ++call) MPI_Reduce_local(&in, &out, 1, MPI_INT, MPI_MAX);
}

static void handles(void) {
    static MPI_Info infos[1000];
    for (int index = 0; index < 1000; ++index) MPI_Info_create(infos + index);
    for (int index = 0; index < 1000; ++index) MPI_Info_free(infos + index);
}

static void requests(void) {
    static MPI_Request two[2];
    MPI_Irecv(&in, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, two);
    MPI_Isend(&out, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, two + 1);
    MPI_Testall(2, two, &out, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, two, MPI_STATUSES_IGNORE);
}

static void add(void* from, void* to, int* count, MPI_Datatype* type) { *(int*)to += *(int*)from; }

static void callback(void) {
    static MPI_Op op;
    MPI_Op_create(add, 1, &op);
    MPI_Reduce_local(&in, &out, 1, MPI_INT, op);
    MPI_Op_free(&op);
}

static void communicator(void) {
    static MPI_Comm comm;
    MPI_Comm_dup(SELF, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void region(void) {
    mpitrace_region_begin("region");
    mpitrace_region_end();
}

static void measure(const char* name, void (*body)(void)) {
    const size_t size = 1 << 18;
    char* stack = new_stack(size);
    memset(stack, 'x', size);
    run_on(stack, size, body);
    printf("%s %zu\n", name, size - strspn(stack, "x"));
}

int main(void) {
    MPI_Init(NULL, NULL);
#define MEASURE(body) measure(#body, body)
    MEASURE(query);
    MEASURE(full_buffer);
    MEASURE(handles);
    MEASURE(requests);
    MEASURE(callback);
    MEASURE(communicator);
    MEASURE(region);
    return MPI_Finalize();
}
