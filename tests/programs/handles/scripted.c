// Does what the file `rank-R` says: lines of "action kind slot other". test_random_programs.py writes them.
#include "handles/grequest.h"

enum { slots = 16 };
static MPI_Request requests[slots];
static MPI_Group groups[slots];
static MPI_Comm comms[slots];
static MPI_Datatype types[slots];
static MPI_Op ops[slots];
static MPI_Group self;
static State state;
static int value;

static void ignore(void* in, void* inout, int* count, MPI_Datatype* type) {
    (void)in, (void)inout, (void)count, (void)type;
}

static void make(const char* site, int slot) {
    MPI_Request* request = &requests[slot];
    if (is(site, "null_send")) MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, request);
    if (is(site, "null_receive")) MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, request);
    if (is(site, "barrier")) MPI_Ibarrier(SELF, request);
    if (is(site, "synchronous")) MPI_Issend(&slot, 1, MPI_INT, 0, 0, SELF, request);
    if (is(site, "generalized")) MPI_Grequest_start(CALLBACKS, &state, request);
    if (is(site, "persistent")) MPI_Send_init(&value, 1, MPI_INT, 0, 1, SELF, request);
    if (is(site, "world_group")) MPI_Comm_group(WORLD, &groups[slot]);
    if (is(site, "world_group_again")) MPI_Comm_group(WORLD, &groups[slot]);
    if (is(site, "subgroup")) MPI_Group_incl(self, 1, (int[]){0}, &groups[slot]);
    if (is(site, "duplicate")) MPI_Comm_dup(SELF, &comms[slot]);
    if (is(site, "contiguous")) MPI_Type_contiguous(2, MPI_INT, &types[slot]);
    if (is(site, "vector")) MPI_Type_vector(2, 1, 2, MPI_INT, &types[slot]);
    if (is(site, "reduction")) MPI_Op_create(ignore, 1, &ops[slot]);

    if (strstr(site, "synchronous")) MPI_Recv(&value, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
    if (strstr(site, "generalized")) MPI_Grequest_complete(*request);
}

static void move(const char* kind, int from, int to) {
    if (is(kind, "request")) requests[to] = requests[from], requests[from] = MPI_REQUEST_NULL;
    if (is(kind, "group")) groups[to] = groups[from];
    if (is(kind, "comm")) comms[to] = comms[from];
    if (is(kind, "datatype")) types[to] = types[from];
    if (is(kind, "op")) ops[to] = ops[from];
}

static void release(const char* kind, int slot) {
    if (is(kind, "request")) MPI_Request_free(&requests[slot]);
    if (is(kind, "group")) MPI_Group_free(&groups[slot]);
    if (is(kind, "comm")) MPI_Comm_free(&comms[slot]);
    if (is(kind, "datatype")) MPI_Type_free(&types[slot]);
    if (is(kind, "op")) MPI_Op_free(&ops[slot]);
}

static void complete(const char* form, MPI_Request* first, int count) {
    MPI_Status statuses[slots];
    int done = 0, result = 0, indices[slots];
    for (int i = 0; i < count; ++i) {
        if (is(form, "wait")) MPI_Wait(&first[i], statuses);
        for (done = 0; is(form, "test") && !done;) MPI_Test(&first[i], &done, statuses);
        if (is(form, "peek")) await(first[i]);
    }
    if (is(form, "waitall")) MPI_Waitall(count, first, statuses);
    while (is(form, "testall") && !done) MPI_Testall(count, first, &done, statuses);
    while (is(form, "waitany") && result != MPI_UNDEFINED) MPI_Waitany(count, first, &result, statuses);
    while (is(form, "testany") && !(done && result == MPI_UNDEFINED)) {
        MPI_Testany(count, first, &result, &done, statuses);
    }
    while (strstr(form, "some") && result != MPI_UNDEFINED) {
        (is(form, "waitsome") ? MPI_Waitsome : MPI_Testsome)(count, first, &result, indices, statuses);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_group(SELF, &self);
    for (int slot = 0; slot < slots; ++slot) requests[slot] = MPI_REQUEST_NULL;

    char action[32], word[32];
    sprintf(word, "rank-%d", world_rank());
    FILE* script = fopen(word, "r");
    for (int slot, other; fscanf(script, "%31s %31s %d %d", action, word, &slot, &other) == 4;) {
        if (is(action, "make")) make(word, slot);
        if (is(action, "move")) move(word, slot, other);
        if (is(action, "free")) release(word, slot);
        if (is(action, "complete")) complete(word, &requests[slot], other);
    }
    MPI_Group_free(&self);
    return MPI_Finalize();
}
