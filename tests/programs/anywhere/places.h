// Places that a call can come from.
#pragma once

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "scenario.h"

enum { guard_size = 1 << 16 };

// Memory that faults just below, and just above if its size is a multiple of the page's.
static inline char* new_stack(size_t size) {
    char* start = (char*)mmap(NULL, size + 2 * guard_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED && mprotect(start + guard_size, size, PROT_READ | PROT_WRITE) == 0);
    return start + guard_size;
}

static inline void free_stack(char* stack, size_t size) { munmap(stack - guard_size, size + 2 * guard_size); }

typedef struct {
    ucontext_t own, scheduler;
} Fiber;

static inline void prepare(Fiber* fiber, void (*body)(void), char* stack, size_t size) {
    getcontext(&fiber->own);
    fiber->own.uc_stack.ss_sp = stack;
    fiber->own.uc_stack.ss_size = size;
    fiber->own.uc_link = &fiber->scheduler;
    makecontext(&fiber->own, body, 0);
}

static inline void resume(Fiber* fiber) { swapcontext(&fiber->scheduler, &fiber->own); }
static inline void yield(Fiber* fiber) { swapcontext(&fiber->own, &fiber->scheduler); }

static inline void run_on(char* stack, size_t size, void (*body)(void)) {
    Fiber fiber;
    prepare(&fiber, body, stack, size);
    resume(&fiber);
}

static inline void handle(int signal, void (*handler)(int)) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    sigaction(signal, &action, NULL);
}

static inline void mask_alarm(int how) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(how, &alarm, NULL);
}

// The threads that MPI starts will not take the timer's signal.
static inline void init_for_alarms(void) {
    mask_alarm(SIG_BLOCK);
    MPI_Init(NULL, NULL);
    mask_alarm(SIG_UNBLOCK);
}

static inline void set_timer(long first_microseconds, long interval) {
    const struct itimerval timer = {{0, interval}, {0, first_microseconds}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static inline void leak_a_group(void) {
    MPI_Group group;
    MPI_Comm_group(SELF, &group);  // The one leak.
}
