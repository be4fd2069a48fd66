#include "intercept/rank/solitude.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/clock.hpp"

namespace mpitrace::intercept {
namespace {

long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

}  // namespace

void SpinLock::wait() {
    // The holder may have lost its core to another rank.
    for (int spins = 0; taken_.load(std::memory_order_relaxed); ++spins) {
        if (spins > 100) sched_yield();
    }
}

void Solitude::begin() {
    const auto commands = membarrier(MEMBARRIER_CMD_QUERY);
    lasts_ = commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}

void Solitude::end() {
    if (!__atomic_exchange_n(&lasts_, false, __ATOMIC_SEQ_CST)) return;
    // The fence that a Guard lacks is made on its behalf: it now sees the end, or is seen.
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    // A signal handler may have jumped out of that change.
    const auto limit = trace::nanoseconds(CLOCK_MONOTONIC) + 2'000'000'000;
    while (__atomic_load_n(&changing_, __ATOMIC_ACQUIRE) && trace::nanoseconds(CLOCK_MONOTONIC) < limit)
        sched_yield();
}

}  // namespace mpitrace::intercept
