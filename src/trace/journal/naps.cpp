#include "trace/journal/naps.hpp"

#include <sys/resource.h>

#include <utility>

namespace mpitrace::trace {
namespace {

/// Falling asleep and waking takes the kernel up to this, in a virtual machine. It is no work of the
/// program's.
constexpr std::uint64_t cpu_ns_of_a_sleep = 25'000;

}  // namespace

// The CPU time of getrusage lags by up to a tick of the scheduler.
Usage Usage::read(const Clock& clock) {
    rusage used{};
    getrusage(RUSAGE_THREAD, &used);
    return {clock.now(), nanoseconds(CLOCK_MONOTONIC), nanoseconds(CLOCK_THREAD_CPUTIME_ID),
            static_cast<std::uint64_t>(used.ru_nvcsw)};
}

void Naps::begin(const Usage& usage) {
    credit_ -= price;
    measuring_ = true;
    first_ = usage;
    latest_ = between_ = longest_ = 0;
}

void Naps::reach(std::uint64_t time) {
    longest_ = std::max(longest_, latest_);
    between_ += std::exchange(latest_, 0);
    until_ = time;
}

Naps::Slept Naps::settle(const Usage& usage) {
    // The counts fall if a new thread has taken over the events of one that has ended.
    if (usage.sleeps <= first_.sleeps || usage.cpu_ns < first_.cpu_ns || usage.steady_ns <= first_.steady_ns)
        return {};
    const auto sleeps = usage.sleeps - first_.sleeps;
    // A thread that has time to sleep can afford the next reading too.
    credit_ += price;
    const auto cpu_ns = usage.cpu_ns - first_.cpu_ns;
    const auto worked_ns = cpu_ns - std::min(cpu_ns, sleeps * cpu_ns_of_a_sleep);
    const auto worked = static_cast<std::uint64_t>(static_cast<double>(worked_ns) *
                                                   static_cast<double>(usage.ticks - first_.ticks) /
                                                   static_cast<double>(usage.steady_ns - first_.steady_ns));
    // A thread is also off its core while another has taken that. One sleep explains only one pause.
    return {std::min(between_ - std::min(between_, worked), sleeps * longest_), until_};
}

}  // namespace mpitrace::trace
