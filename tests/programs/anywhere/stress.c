// stress SEED: calls from timers, fibers, small and broken stacks and error handlers, at random. It prints a
// sum of what MPI gave it, and leaks one group.
#include <setjmp.h>
#include <unistd.h>

#include "broken_stacks.h"
#include "places.h"

enum { workers = 3, size = 1 << 18, small = 1 << 13, steps = 150 };

typedef struct {
    Fiber fiber;
    jmp_buf* back;
    int depth, finished;
} Worker;

static Worker all[workers], *running;
static uint64_t state, sum;
static int keyval;
static char *small_stack, *junk_stack;
static volatile sig_atomic_t ticks;

static unsigned roll(unsigned sides) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % sides;
}

static void step(void);

static void maybe_yield(void) {
    if (roll(2)) yield(&running->fiber);
}

static void ask(void) {
    int value;
    MPI_Comm_size(WORLD, &value);
    sum += value + world_rank();
}

static void on_tick(int unused) {
    int value;
    if (++ticks % 2) MPI_Type_size(MPI_INT, &value);
    MPI_Comm_size(SELF, &value);
    REQUIRE(value == 1);
}

static void on_error(MPI_Comm* comm, int* code, ...) {
    maybe_yield();
    if (roll(2)) step();
    if (roll(3)) longjmp(*running->back, 1);
}

static int on_delete(MPI_Comm comm, int key, void* value, void* extra) {
    step();
    maybe_yield();
    step();
    return MPI_SUCCESS;
}

static void fail_with(MPI_Request* request) {
    jmp_buf here, *outer = running->back;
    running->back = &here;
    if (setjmp(here) == 0) MPI_Waitany(1, request, NULL, MPI_STATUS_IGNORE);
    running->back = outer;
}

static void exchange(void) {
    static int next_tag;
    int sent = roll(100), received = 0, tag = next_tag++, done = 0;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, 0, tag, SELF, requests);
    for (int tests = roll(200); tests > 0; --tests) MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    if (roll(3) == 0) fail_with(requests);
    maybe_yield();
    MPI_Isend(&sent, 1, MPI_INT, 0, tag, SELF, requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    sum = sum * 31 + received;
}

static void delete_an_attribute(void) {
    MPI_Comm comm;
    MPI_Comm_dup(SELF, &comm);
    MPI_Comm_set_attr(comm, keyval, NULL);
    MPI_Comm_free(&comm);
}

static void hold_an_info(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    step();
    free(malloc(roll(100000)));
    MPI_Info_free(&info);
}

static void step(void) {
    const unsigned kind = roll(++running->depth < 4 ? 7 : 3);
    if (kind == 0) run_on(small_stack, small, ask);
    if (kind == 1) call_on_stack(ask, junk_stack + size - 16 * roll(4));
    if (kind == 2) call_smashed(ask, (uintptr_t)roll(1 << 30) << 16, roll(2) ? state : 0);
    if (kind == 3 || kind == 4) exchange();
    if (kind == 5) delete_an_attribute();
    if (kind == 6) hold_an_info();
    --running->depth;
}

static void work(void) {
    for (int count = 0; count < steps / workers; ++count) step();
    running->finished = 1;
}

int main(int argc, char** argv) {
    state = strtoull(argv[1], NULL, 10);
    init_for_alarms();
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(SELF, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &keyval, NULL);
    small_stack = new_stack(small);
    junk_stack = memset(new_stack(size), roll(256), size);
    const size_t signal_size = sysconf(_SC_MINSIGSTKSZ) + 4096;
    const stack_t signal_stack = {.ss_sp = new_stack(signal_size), .ss_size = signal_size};
    sigaltstack(&signal_stack, NULL);
    handle(SIGALRM, on_tick);
    set_timer(1, 300 + roll(700));

    for (int index = 0; index < workers; ++index) prepare(&all[index].fiber, work, new_stack(size), size);
    for (int left = workers; left > 0;) {
        running = all + roll(workers);
        if (running->finished) continue;
        resume(&running->fiber);
        left -= running->finished;
    }

    set_timer(0, 0);
    MPI_Comm_free_keyval(&keyval);
    leak_a_group();
    printf("%llu\n", (unsigned long long)sum);
    return MPI_Finalize();
}
