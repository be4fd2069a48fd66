#include <poll.h>
#include <pty.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "catch.hpp"
#include "parallel/map_ranks.hpp"

using namespace mpitrace::analyzer;

// The time limits end a failing test; a passing one waits for none of them.
TEST_CASE("by default a rank is folded on each core at once") {
    cpu_set_t usable;
    REQUIRE(sched_getaffinity(0, sizeof usable, &usable) == 0);
    const auto cores = static_cast<Rank>(std::min(CPU_COUNT(&usable), 256));
    set_thread_count(0);
    std::mutex mutex;
    std::condition_variable arrival;
    Rank begun = 0;
    const auto wait_for_all = [&](Rank) {
        std::unique_lock lock(mutex);
        ++begun;
        arrival.notify_all();
        return arrival.wait_for(lock, std::chrono::seconds(60), [&] { return begun == cores; });
    };
    map_ranks(cores, "", wait_for_all, [](Rank, bool all_began) { CHECK(all_began); });
}

TEST_CASE("long work shows its progress on a terminal") {
    int screen = -1;
    int terminal = -1;
    REQUIRE(openpty(&screen, &terminal, nullptr, nullptr, nullptr) == 0);
    const auto watch_screen = [&](Rank rank) {
        std::array<char, 64> text{};
        pollfd watch{screen, POLLIN, 0};
        const bool shown = rank == 1 && poll(&watch, 1, 60'000) == 1 && read(screen, text.data(), 63) > 0;
        return std::string(shown ? text.data() : "");
    };
    const int before = dup(STDERR_FILENO);
    dup2(terminal, STDERR_FILENO);
    std::string seen;
    map_ranks(2, "checking", watch_screen, [&](Rank, const std::string& text) { seen += text; });
    dup2(before, STDERR_FILENO);
    for (const int descriptor : {before, terminal, screen}) close(descriptor);
    CHECK(seen.starts_with("\rchecking: 1 of 2 ranks"));
}
