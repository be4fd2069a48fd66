#include "trace/journal/polls.hpp"

#include <random>

#include "catch.hpp"

namespace mpitrace::trace {
namespace {

/// A thread that polls, on a clock that takes time to read.
struct Poller {
    static constexpr std::uint64_t clock_cost = 30;

    void begin(std::uint32_t site = 0) {
        polls.begin(SiteId{site}, [this] { return read_clock(); });
    }
    void poll(std::uint64_t inside, std::uint64_t after, std::uint32_t site = 0) {
        begin(site);
        time += inside;
        if (!polls.fold_untimed()) polls.fold_timed(read_clock());
        time += after;
    }
    void call_something_else() {
        polls.catch_up(time);
        for (const auto& run : polls.runs()) flushed += run.inside;
        polls.clear();
        time += 500;
    }
    /// Earns all the credit that there is, and stops in the middle of a batch.
    void spin() {
        for (int done = 0; done < 200'000; ++done) poll(40, 60);
        for (const auto before = readings; readings == before;) poll(40, 60);
        poll(40, 60);
    }
    const Run& run(std::size_t index = 0) {
        polls.catch_up(time);
        return cell.runs.at(index);
    }
    std::uint64_t read_clock() {
        ++readings;
        return time += clock_cost;
    }

    ThreadCell cell;
    Polls polls{cell, clock_cost};
    std::uint64_t time = 1'000'000'000;
    std::uint64_t readings = 0;
    std::uint64_t flushed = 0;
};

TEST_CASE("polls with work between them, and slow ones, are all timed") {
    Poller thread;
    const auto [inside, after] = GENERATE(table<std::uint64_t, std::uint64_t>({{40, 5000}, {5000, 40}}));
    for (int poll = 0; poll < 10'000; ++poll) thread.poll(inside, after);
    CHECK(thread.readings == 20'000);
    CHECK(thread.run().inside == 10'000 * (inside + Poller::clock_cost));
}

TEST_CASE("sweeps over requests with work between them are all timed") {
    Poller thread;
    const int requests = GENERATE(4, 50, 5000);
    for (int poll = 1; poll <= 200'000; ++poll) thread.poll(40, poll % requests == 0 ? 500'000 : 10);
    CHECK(thread.readings == 400'000);
}

TEST_CASE("a spin seldom reads the clock, and keeps each site's count and time") {
    Poller thread;
    thread.spin();
    thread.call_something_else();
    thread.readings = 0;
    const auto began = thread.time;
    for (int round = 0; round < 100'000; ++round) {
        thread.poll(40, 60, 0);
        thread.poll(300, 10, 1);
    }
    CHECK(thread.readings < 200'000 / 20);
    CHECK(thread.run(0).calls == 100'000);
    CHECK(thread.run(1).calls == 100'000);
    CHECK(static_cast<double>(thread.run(0).inside) == Approx(4'000'000).epsilon(0.02));
    CHECK(static_cast<double>(thread.run(1).inside) == Approx(30'000'000).epsilon(0.02));
    CHECK(thread.run(1).last - began == Approx(thread.time - began).margin(1000));
}

TEST_CASE("the poll that ends a spin keeps its start, however long it takes") {
    Poller thread;
    thread.spin();
    const auto began = thread.time;
    const auto readings = thread.readings;
    thread.begin();
    REQUIRE(thread.readings == readings);
    thread.polls.catch_up(thread.time += 50'000'000);
    CHECK(thread.polls.start() == Approx(began).epsilon(0).margin(100));
    CHECK(thread.run().last <= thread.polls.start());
}

TEST_CASE("work that follows a spin is not taken for time in MPI") {
    Poller thread;
    thread.spin();
    const auto ended = thread.time;
    thread.time += 50'000'000;
    CHECK(thread.run().inside < 10'000'000);
    CHECK(thread.run().last == Approx(ended).epsilon(0).margin(100));
}

TEST_CASE("spins with a little other work between them seldom read the clock") {
    Poller thread;
    for (int poll = 1; poll <= 1'000'000; ++poll) {
        thread.poll(40, poll % 1000 == 0 ? 20'000 : 60);
        if (poll % 1000 == 0) thread.call_something_else();
    }
    CHECK(thread.readings < 2'000'000 / 10);
}

TEST_CASE("spins whose last poll in vain is slow seldom read the clock, and keep that time in MPI") {
    Poller thread;
    std::uint64_t inside = 0;
    for (int spin = 0; spin < 1000; ++spin) {
        for (int poll = 1; poll <= 1000; ++poll) thread.poll(poll < 1000 ? 40 : 10'000, 60);
        thread.begin();
        thread.polls.catch_up(thread.time += 40);
        inside += thread.time - thread.polls.start();
        thread.polls.end();
        thread.call_something_else();
    }
    CHECK(thread.readings < 2'000'000 / 5);
    CHECK(static_cast<double>(inside + thread.flushed) == Approx(1000 * (40'000 + 10'000)).epsilon(0.05));
}

TEST_CASE(
    "pauses in and after spins, inside MPI or not, put under a twentieth of the time in the wrong place") {
    Poller thread;
    thread.spin();
    thread.call_something_else();
    thread.flushed = 0;
    std::mt19937_64 random(5);
    const bool in_mpi = GENERATE(false, true);
    const std::uint64_t pause = GENERATE(5000, 40'000, 1'000'000);
    const int length = GENERATE(50, 500);
    const bool at_the_end = GENERATE(false, true);
    CAPTURE(in_mpi, pause, length, at_the_end);
    const auto began = thread.time;
    std::uint64_t inside = 0;
    for (int poll = 1; poll <= 1'000'000; ++poll) {
        const auto extra = (at_the_end ? poll + 5 : random()) % length == 0 ? pause : 0;
        const auto readings = thread.readings;
        thread.poll(40 + (in_mpi ? extra : 0), 60 + (in_mpi ? 0 : extra));
        inside += 40 + (in_mpi ? extra : 0) + (thread.readings > readings ? Poller::clock_cost : 0);
        if (at_the_end && poll % length == 0) thread.call_something_else();
    }
    thread.call_something_else();
    CHECK(thread.flushed == Approx(inside).margin(static_cast<double>(thread.time - began) / 20));
}

}  // namespace
}  // namespace mpitrace::trace
