#include "trace/journal/naps.hpp"

#include "catch.hpp"

namespace mpitrace::trace {
namespace {

/// A thread that polls in vain, on a clock with two ticks a nanosecond.
struct Napper {
    void poll() {
        naps.failed(usage.ticks, [this] { return read(); });
    }
    /// One pause between two polls.
    void pause(std::uint64_t works_us, std::uint64_t sleeps_us, std::uint64_t preempted_us = 0) {
        const auto ns = 1000 * (works_us + sleeps_us + preempted_us);
        usage = {usage.ticks + 2 * ns, usage.steady_ns + ns, usage.cpu_ns + 1000 * works_us,
                 usage.sleeps + (sleeps_us > 0 ? 1 : 0)};
        naps.paused(2 * ns);
    }
    void loop(int times, std::uint64_t works_us, std::uint64_t sleeps_us, std::uint64_t preempted_us = 0) {
        for (poll(); times > 0; --times, poll()) pause(works_us, sleeps_us, preempted_us);
    }
    std::uint64_t slept_us() {
        return naps.finish([this] { return read(); }).ticks / 2000;
    }
    Usage read() {
        ++readings;
        return usage;
    }

    Naps naps;
    Usage usage;
    std::uint64_t readings = 0;
};

TEST_CASE("sleep between polls is idle, with what the kernel spends on it") {
    Napper thread;
    thread.loop(100, 10, 200);
    CHECK(thread.slept_us() == 21'000);
    CHECK(thread.readings == 2);
}

TEST_CASE("of a loop that works and sleeps, only the sleep is idle") {
    Napper thread;
    thread.loop(10, 1025, 3000);
    CHECK(thread.slept_us() == 30'250);
}

TEST_CASE("a loop that works is not idle while it has no core") {
    Napper thread;
    thread.loop(100, 1000, 0, 2000);
    CHECK(thread.slept_us() == 0);
    thread.loop(100, 1000, 0, 2000);
    thread.loop(1, 0, 50);
    CHECK(thread.slept_us() <= 3000);
}

TEST_CASE("a sleep after the last failed poll is idle only if another poll follows") {
    Napper thread;
    thread.poll();
    thread.pause(0, 5000);
    CHECK(thread.slept_us() == 0);
    thread.poll();
    thread.pause(0, 5000);
    thread.naps.reach(thread.usage.ticks);
    CHECK(thread.slept_us() == 5000);
}

TEST_CASE("a thread's usage is seldom read unless it sleeps") {
    Napper thread;
    for (int run = 0; run < 10'000; ++run) {
        thread.poll();
        thread.slept_us();
    }
    CHECK(thread.readings <= 4);
    for (int run = 0; run < 10'000; ++run) {
        thread.loop(1, 5, 0);
        thread.slept_us();
    }
    CHECK(thread.readings <= 4 + 2 * 10'000 * 5 / 500);
}

}  // namespace
}  // namespace mpitrace::trace
