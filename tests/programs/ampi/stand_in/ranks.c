// Stands in for AMPI where that is not installed: `program +vpN` runs main as N user-level threads, which
// switch inside MPI_Recv and never return from MPI_Finalize. A message is one int, and each rank can be sent
// one.
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "mpi.h"
#undef main

enum { MOST = 256, STACK = 1 << 18 };

static struct Rank {
    ucontext_t context;
    int initialized, ended, has_mail, mail, requests;
    struct Request {
        int (*poll)(void*, MPI_Status*);
        void* state;
        int done;
    } request[MOST];
} ranks[MOST], *running;
static ucontext_t scheduler;
static int size;

int TCHARM_Element(void) { return (int)(running - ranks); }
static void yield(void) { swapcontext(&running->context, &scheduler); }

#define FUNCTION(name, ...)                                        \
    int name(__VA_ARGS__) __attribute__((weak, alias("P" #name))); \
    int P##name(__VA_ARGS__)

FUNCTION(MPI_Get_library_version, char* text, int* length) {
    return *length = (int)strlen(strcpy(text, "Adaptive MPI stand-in")), 0;
}
FUNCTION(MPI_Init, int* argc, char*** argv) { return running->initialized = 1, yield(), 0; }
FUNCTION(MPI_Initialized, int* flag) { return *flag = running->initialized, 0; }
FUNCTION(MPI_Finalize, void) { return running->ended = 1, yield(), 0; }
FUNCTION(MPI_Query_thread, int* level) { return *level = 1, 0; }
FUNCTION(MPI_Comm_rank, MPI_Comm comm, int* rank) { return *rank = TCHARM_Element(), 0; }
FUNCTION(MPI_Comm_size, MPI_Comm comm, int* count) { return *count = size, 0; }
FUNCTION(MPI_Comm_group, MPI_Comm comm, MPI_Group* group) { return *group = comm, 0; }
FUNCTION(MPI_Group_size, MPI_Group group, int* count) { return *count = size, 0; }
FUNCTION(MPI_Group_free, MPI_Group* group) { return *group = -1, 0; }
FUNCTION(MPI_Type_size_x, MPI_Datatype type, long long* bytes) { return *bytes = sizeof(int), 0; }
FUNCTION(MPI_Type_get_extent_x, MPI_Datatype type, long long* lower, long long* extent) {
    return *lower = 0, *extent = sizeof(int), 0;
}
FUNCTION(MPI_Type_get_true_extent_x, MPI_Datatype type, long long* lower, long long* extent) {
    return PMPI_Type_get_extent_x(type, lower, extent);
}
FUNCTION(MPI_Grequest_complete, MPI_Request request) { return running->request[request].done = 1, 0; }

FUNCTION(MPI_Isend, const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
         MPI_Request* request) {
    ranks[to].mail = *(const int*)data;
    ranks[to].has_mail = 1;
    return PMPI_Grequest_complete(*request = running->requests++);
}

FUNCTION(MPI_Recv, void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
         MPI_Status* status) {
    while (!running->has_mail) yield();
    *(int*)data = running->mail;
    if (status != MPI_STATUS_IGNORE) *status = (MPI_Status){tag, from, comm, sizeof(int), 0, 0, NULL};
    return 0;
}

FUNCTION(MPIX_Grequest_start, int (*query)(void*, MPI_Status*), int (*release)(void*),
         int (*cancel)(void*, int), int (*poll)(void*, MPI_Status*), void* state, MPI_Request* request) {
    running->request[*request = running->requests++] = (struct Request){poll, state, 0};
    return 0;
}

FUNCTION(MPI_Test, MPI_Request* request, int* done, MPI_Status* status) {
    const struct Request* tested = &running->request[*request];
    if (!tested->done) tested->poll(tested->state, status);
    *done = tested->done;
    if (*done) *request = MPI_REQUEST_NULL;
    return yield(), 0;
}

int rank_main(int argc, char** argv);

int main(int argc, char** argv) {
    size = atoi(argv[argc - 1] + strlen("+vp"));
    for (running = ranks; running < ranks + size; ++running) {
        getcontext(&running->context);
        running->context.uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
        makecontext(&running->context, (void (*)(void))rank_main, 2, argc - 1, argv);
    }
    for (int left = size; left > 0;) {
        for (running = ranks; running < ranks + size; ++running) {
            if (running->ended) continue;
            swapcontext(&scheduler, &running->context);
            left -= running->ended;
        }
    }
    return 0;
}
