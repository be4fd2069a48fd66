#pragma once

#include <algorithm>
#include <cstdint>

#include "trace/clock.hpp"

namespace mpitrace::trace {

/// What the calling thread has used so far.
struct Usage {
    std::uint64_t ticks = 0;
    std::uint64_t steady_ns = 0;
    std::uint64_t cpu_ns = 0;
    std::uint64_t sleeps = 0;  ///< The times that it gave up its core of its own accord.

    /// Takes two system calls.
    static Usage read(const Clock& clock);
};

/// Tells how long a thread slept between the failed polls of one run of folded calls.
///
/// Its usage costs as much to read as a hundred polls. So it is read only at the two ends of a run, and on
/// credit that pauses earn: a spin has none, and a loop that works between its polls loses under 1%.
class Naps {
public:
    /// The time from one folded call to the next.
    void paused(std::uint64_t ticks) {
        credit_ = std::min(credit_ + ticks, most_credit);
        latest_ += ticks;
    }
    /// A poll has found nothing, and ended at `time`. `read()` gives the thread's usage.
    template <class Read>
    void failed(std::uint64_t time, Read read) {
        if (measuring_) return reach(time);
        if (credit_ >= price) begin(read());
    }
    /// The pauses up to `time` lie between polls.
    void reach(std::uint64_t time);

    struct Slept {
        std::uint64_t ticks = 0;
        std::uint64_t until = 0;  ///< They lie before this time.
    };
    /// At the end of the run.
    template <class Read>
    Slept finish(Read read) {
        const bool measured = measuring_ && between_ > 0;
        measuring_ = false;
        return measured ? settle(read()) : Slept{};
    }

private:
    static constexpr std::uint64_t price = 1U << 20U;
    static constexpr std::uint64_t most_credit = 4 * price;

    void begin(const Usage& usage);
    Slept settle(const Usage& usage);

    std::uint64_t credit_ = most_credit;
    bool measuring_ = false;
    Usage first_;
    std::uint64_t latest_ = 0;   ///< The pauses since the latest failed poll.
    std::uint64_t between_ = 0;  ///< Those before it,
    std::uint64_t longest_ = 0;  ///< and the most between two polls.
    std::uint64_t until_ = 0;
};

}  // namespace mpitrace::trace
