// Jobs that never end. Each rank makes the file ready.RANK just before its last call.
#include <pthread.h>
#include <unistd.h>

#include "scenario.h"

enum { large = 1 << 20 };
static char out[large], in[8][large];
static int rank, size;

static void ready(void) {
    char name[32];
    snprintf(name, sizeof name, "ready.%d", rank);
    fclose(fopen(name, "w"));
}

static void receive_from(int source, int tag, MPI_Comm comm) {
    ready();
    MPI_Recv(in[0], large, MPI_CHAR, source, tag, comm, MPI_STATUS_IGNORE);
}

static void compute(void) {
    ready();
    for (;;) pause();
}

static void ring(void) {
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    // An earlier message on the same channel is no reason to think that another is on its way.
    const int own = size - 1 - rank, next = (own + 1) % size;
    MPI_Sendrecv(out, 1, MPI_CHAR, (own + size - 1) % size, 5, in[0], 1, MPI_CHAR, next, 5, reversed,
                 MPI_STATUS_IGNORE);
    receive_from(next, 5, reversed);
}

static void waitall(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (rank == 1) {
        MPI_Send(out, 1, MPI_CHAR, 0, 21, MPI_COMM_WORLD);
        receive_from(0, MPI_ANY_TAG, MPI_COMM_WORLD);
    }
    for (int i = 0; i < 2; ++i)
        MPI_Irecv(in[i], 1, MPI_CHAR, 1, 21, MPI_COMM_WORLD, &requests[i]);  // one too many
    ready();
    MPI_Waitall(2, requests, statuses);
}

// Rank 1 waits for rank 0, which waits for rank 1 or for `other`.
static void waitany(int other) {
    MPI_Request requests[2];
    int index = 0;
    if (rank == 1) receive_from(0, 0, MPI_COMM_WORLD);
    if (rank == 2) compute();
    MPI_Irecv(in[0], 1, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in[1], 1, MPI_CHAR, other, 2, MPI_COMM_WORLD, &requests[1]);
    ready();
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
}

// Rank 0 holds many requests with rank 1, which waits for it; but all that it lacks is slow rank 2's message.
static void innocent(void) {
    static char buffer[large + MPI_BSEND_OVERHEAD];
    MPI_Request requests[9];
    MPI_Status statuses[9];
    if (rank == 2) compute();
    if (rank == 1) {
        MPI_Send(out, 1, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
        MPI_Irecv(in[1], 1, MPI_CHAR, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[0]);
        MPI_Recv(in[2], 1, MPI_CHAR, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive_from(0, 99, MPI_COMM_WORLD);
    }
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Irecv(in[0], 1, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &requests[0]);  // was sent
    MPI_Issend(out, 1, MPI_CHAR, 1, 2, MPI_COMM_WORLD, &requests[1]);   // has its receive
    MPI_Issend(out, 1, MPI_CHAR, 1, 3, MPI_COMM_WORLD, &requests[2]);   // was received
    MPI_Ibsend(out, large, MPI_CHAR, 1, 4, MPI_COMM_WORLD, &requests[3]);
    MPI_Isend(out, 1, MPI_CHAR, 1, 5, MPI_COMM_WORLD, &requests[4]);
    MPI_Irecv(in[1], 1, MPI_CHAR, MPI_ANY_SOURCE, 6, MPI_COMM_WORLD, &requests[5]);
    MPI_Irecv(in[2], 1, MPI_CHAR, 1, 7, MPI_COMM_WORLD, &requests[6]);
    MPI_Cancel(&requests[6]);
    MPI_Irecv(in[3], 1, MPI_CHAR, 2, 8, MPI_COMM_WORLD, &requests[7]);
    MPI_Issend(out, 1, MPI_CHAR, 1, 3, MPI_COMM_WORLD, &requests[8]);  // unreceived, but not waited for
    ready();
    MPI_Waitall(8, requests, statuses);
}

static void* nap(void* unused) {
    for (;;) usleep(10000);
}

static void* idle(void* unused) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    for (pthread_mutex_lock(&mutex);;) pthread_cond_wait(&work, &mutex);
}

static void* receive(void* unused) {
    receive_from(1 - rank, 0, MPI_COMM_WORLD);
    return NULL;
}

// The main thread joins one that receives. A third has never called MPI, and could.
static void threads(void* (*third)(void*)) {
    pthread_t thread;
    pthread_create(&thread, NULL, third, NULL);
    pthread_create(&thread, NULL, receive, NULL);
    pthread_join(thread, NULL);
}

static void near_miss(int by_tag) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (rank == 1) receive_from(0, by_tag ? 8 : 7, by_tag ? MPI_COMM_WORLD : copy);
    MPI_Send(out, 1, MPI_CHAR, 1, 7, MPI_COMM_WORLD);  // the pending message
    if (!by_tag) compute();
}

static void create_by_some(void) {
    MPI_Group all, others;
    MPI_Comm made;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_excl(all, 1, (int[]){0}, &others);
    ready();
    if (rank > 0) MPI_Comm_create(MPI_COMM_WORLD, others, &made);
    MPI_Finalize();
}

static void close_early(void) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    if (rank == 1) receive_from(0, 0, MPI_COMM_WORLD);
    ready();
    MPI_File_close(&file);
}

// Rank 1 waits for a message that rank 0 sends only after its call on the window.
static void on_window(const char* name) {
    MPI_Win window;
    MPI_Group all, peer;
    MPI_Win_create(in[1], 8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_get_group(window, &all);
    MPI_Group_excl(all, 1, &rank, &peer);
    if (rank == 1 && is(name, "lock")) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(out, 1, MPI_CHAR, 1, 0, 1, MPI_CHAR, window);
        MPI_Win_flush(1, window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) receive_from(0, 0, MPI_COMM_WORLD);
    ready();
    if (is(name, "fence")) {
        MPI_Win_fence(0, window);
        MPI_Win_fence(0, window);
    } else if (is(name, "post")) {
        MPI_Win_post(peer, 0, window);
        MPI_Win_wait(window);
    } else {
        is(name, "start") ? MPI_Win_start(peer, 0, window) : MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
        MPI_Put(out, 1, MPI_CHAR, 1, 4, 1, MPI_CHAR, window);
        is(name, "start") ? MPI_Win_complete(window) : MPI_Win_unlock(1, window);
    }
}

// Too long for shared memory's buffers, and too short to be sure of that.
static void small_sends(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; ++i) MPI_Isend(out, 60000, MPI_CHAR, 1 - rank, i, MPI_COMM_WORLD, &requests[i]);
    ready();
    MPI_Waitall(2, requests, statuses);
}

static void poll_in_vain(void) {
    MPI_Request request;
    MPI_Irecv(in[0], 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &request);
    for (int done = 0, looks = 0; !done; ++looks) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (looks == 0) ready();
    }
}

int main(int argc, char** argv) {
    const char* name = argv[1];
    int provided = 0;
    MPI_Init_thread(&argc, &argv, strstr(name, "thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    rank = world_rank();
    MPI_Barrier(MPI_COMM_WORLD);

    if (is(name, "ring")) ring();
    if (strstr(name, "thread")) threads(is(name, "idle thread") ? idle : nap);
    if (is(name, "tag") || is(name, "communicator")) near_miss(is(name, "tag"));
    if (is(name, "create")) create_by_some();
    if (is(name, "file")) close_early();
    if (is(name, "fence") || is(name, "post") || is(name, "start") || is(name, "lock")) on_window(name);
    if (is(name, "small sends")) small_sends();
    if (is(name, "polls")) poll_in_vain();
    if (is(name, "waitall")) waitall();
    if (is(name, "waitany")) waitany(size - 1);
    if (is(name, "innocent")) innocent();
    if (is(name, "wildcard") && rank < 2) receive_from(rank == 0 ? MPI_ANY_SOURCE : 0, 0, MPI_COMM_WORLD);
    if (rank == 1 && (is(name, "barrier") || is(name, "bcast") || is(name, "finalize")))
        receive_from(0, 0, MPI_COMM_WORLD);
    if (rank == 2) compute();
    ready();
    if (is(name, "sends")) MPI_Send(out, large, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
    if (is(name, "bcast")) MPI_Bcast(out, 1, MPI_CHAR, size - 1, MPI_COMM_WORLD);
    if (is(name, "roots")) MPI_Bcast(out, 1, MPI_CHAR, 1 - rank, MPI_COMM_WORLD);
    if (is(name, "mismatch") && rank == 1) MPI_Allreduce(out, in[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (!is(name, "finalize") && !is(name, "tag")) MPI_Barrier(MPI_COMM_WORLD);  // the last barrier
    MPI_Finalize();
}
