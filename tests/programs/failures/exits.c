// Usage: exits WHERE [THREAD]. Leaks a datatype, leaves text in two streams, and calls exit(4) from that
// place, while another thread does THREAD. With -DLIBRARY, this is a library that has its say at exit.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"

#ifdef LIBRARY
int __cxa_atexit(void (*handler)(void*), void* argument, void* library);

static void say(void* text) { puts(text); }
static void say_status(int status, void* text) { printf("%s %d\n", (char*)text, status); }

__attribute__((constructor)) static void begin(void) {
    __cxa_atexit(say, "a handler of no library", NULL);
    on_exit(say_status, "on_exit");
}
__attribute__((destructor)) static void end(void) { say("a destructor"); }
#else
enum { small = 16 * 1024 };

#ifdef LOCKED_HEAP
// As if the signal had interrupted malloc, where a second call would hang.
static __thread int heap_is_locked;
void* __libc_malloc(size_t size);
void* malloc(size_t size) {
    if (heap_is_locked) _Exit(98);
    return __libc_malloc(size);
}
__attribute__((destructor)) static void lock_heap(void) { heap_is_locked = 1; }
#endif

static void leave(void) { exit(4); }
static void leave_handler(int number) { leave(); }
static void* leave_thread(void* unused) { return leave(), unused; }
static void ignore(int number) {}

static stack_t guarded_stack(size_t size) {
    const size_t guard = 1 << 20;
    char* memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(memory + guard, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = memory + guard, .ss_size = size};
}

static void exit_from(const char* where) {
    if (is(where, "fiber")) {
        static ucontext_t fiber;
        getcontext(&fiber);
        fiber.uc_stack = guarded_stack(small);
        makecontext(&fiber, leave, 0);
        setcontext(&fiber);
    } else if (is(where, "thread")) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 2 * small);
        REQUIRE(pthread_create(&thread, &attributes, leave_thread, NULL) == 0);
        pthread_join(thread, NULL);
    } else if (is(where, "handler")) {
        const stack_t stack = guarded_stack(2 * small);
        REQUIRE(sigaltstack(&stack, NULL) == 0);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave_handler, .sa_flags = SA_ONSTACK}, NULL);
        raise(SIGUSR1);
    } else if (is(where, "timer")) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    }
    leave();
}

static void* accompany(void* what) {
    // Neither happens untraced. They stand for a thread that meets a destroyed global, sooner or later.
    for (struct sigaction action; is(what, "crash");) {
        sigaction(SIGABRT, NULL, &action);
        if (action.sa_handler != SIG_DFL) abort();
    }
    for (; is(what, "watch"); usleep(100)) {
        if (access("mpitrace-out/latest/traces", F_OK) == 0) _Exit(97);
    }
    for (;;) pause();
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_INT, &type);  // expect: datatype-leak
    if (!is(argv[1], "unfinalized")) MPI_Finalize();
    signal(SIGABRT, SIG_DFL);
    pthread_t thread;
    if (argc > 2) REQUIRE(pthread_create(&thread, NULL, accompany, argv[2]) == 0);
    if (is(argv[1], "reinstalled")) REQUIRE(system("rm -f libmpitrace.so; echo half >libmpitrace.so") == 0);
    fputs("unflushed", fopen("result", "w"));
    printf("last words, ");
    exit_from(argv[1]);
}
#endif
