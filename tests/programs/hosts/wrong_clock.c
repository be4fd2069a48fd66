// Preloaded, it makes the real time wrong by WRONG_CLOCK_SKEW seconds, and the monotonic clock run fast by
// WRONG_CLOCK_PPM parts in a million. A time namespace can do neither.
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long skew, ppm;

__attribute__((constructor)) static void read_settings(void) {
    skew = atoll(getenv("WRONG_CLOCK_SKEW"));
    ppm = atoll(getenv("WRONG_CLOCK_PPM"));
}

int clock_gettime(clockid_t clock, struct timespec* time) {
    const int status = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME) time->tv_sec += skew;
    if (clock == CLOCK_MONOTONIC) {
        long long ns = time->tv_sec * 1000000000LL + time->tv_nsec;
        ns += ns / 1000 * ppm / 1000;
        *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    }
    return status;
}
