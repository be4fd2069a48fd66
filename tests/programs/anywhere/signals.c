// signals CASE: calls from signal handlers.
#include <setjmp.h>
#include <unistd.h>

#include "places.h"

// The program's allocator counts its calls, and can be interrupted.
extern void* __libc_malloc(size_t);
extern void* __libc_calloc(size_t, size_t);
extern void* __libc_realloc(void*, size_t);
extern void __libc_free(void*);
static __thread volatile int watching, allocations;
void* malloc(size_t size) { return allocations += watching, __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return allocations += watching, __libc_calloc(count, size); }
void* realloc(void* old, size_t size) { return allocations += watching, __libc_realloc(old, size); }
void free(void* old) { allocations += watching && old, __libc_free(old); }

static void descend(unsigned path, int depth) {
    int in = 1, out = 0;
    if (depth == 0) {
        MPI_Reduce_local(&in, &out, 1, MPI_INT, MPI_MAX);
    } else if (path % 2) {
        descend(path / 2, depth - 1);
    } else {
        descend(path / 2, depth - 1);
    }
}

// First calls, new stacks, long arrays, and enough events to fill the buffer.
static void work(int unused) {
    int size, flag;
    MPI_Group group;
    MPI_Request none[100];
    watching = 1;
    MPI_Comm_size(WORLD, &size);
    MPI_Finalized(&flag);
    MPI_Comm_group(WORLD, &group);
    MPI_Group_free(&group);
    for (int index = 0; index < 100; ++index) none[index] = MPI_REQUEST_NULL;
    MPI_Waitall(100, none, MPI_STATUSES_IGNORE);
    for (unsigned path = 0; path < 100000; ++path) descend(path, 8);
    watching = 0;
}

static volatile int ticks;
static void ask(int unused) {
    REQUIRE(world_rank() == 0);
    ++ticks;
}

static MPI_Info info;
static int* forbidden;
static void free_info(int unused) {
    MPI_Info_free(&info);
    mprotect(forbidden, guard_size, PROT_READ);
}

static sigjmp_buf back;
static void jump(int unused) { siglongjmp(back, 1); }

static void report_crash(int unused) {
    char text[] = "rank ? crashed\n";
    text[5] = '0' + world_rank();
    write(STDOUT_FILENO, text, strlen(text));
    _exit(42);
}

int main(int argc, char** argv) {
    init_for_alarms();
    if (is(argv[1], "malloc")) {
        handle(SIGUSR1, work);
        raise(SIGUSR1);
        printf("%d allocations\n", allocations);
    }
    if (is(argv[1], "timer")) {
        handle(SIGALRM, ask);
        set_timer(300, 300);
        for (unsigned path = 0; ticks < 500; ++path) {
            free(malloc(2000 + path % 5000));
            descend(path, 6);
        }
        set_timer(0, 0);
    }
    if (is(argv[1], "crash")) {
        // The kernel's own frame takes up to MINSIGSTKSZ.
        const size_t size = sysconf(_SC_MINSIGSTKSZ) + 4096;
        const stack_t small = {.ss_sp = new_stack(size), .ss_size = size};
        sigaltstack(&small, NULL);
        handle(SIGSEGV, report_crash);
        *(volatile char*)(new_stack(guard_size) - 1) = 0;
    }
    if (is(argv[1], "free") || is(argv[1], "jump")) {
        MPI_Info_create(&info);
        // The signal comes inside MPI, at a place that MPI can be interrupted at.
        forbidden = (int*)(new_stack(guard_size) - guard_size);
        int largest = 0;
        handle(SIGSEGV, is(argv[1], "free") ? free_info : jump);
        if (sigsetjmp(back, 1)) free_info(0);
        MPI_Reduce_local(forbidden, &largest, 1, MPI_INT, MPI_MAX);
    }
    leak_a_group();
    puts("done");
    return MPI_Finalize();
}
