#pragma once

#include <span>

#include "trace/journal/cells.hpp"
#include "trace/journal/naps.hpp"
#include "trace/likely.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::trace {

/// Folds a thread's polls into runs, one for each call site.
///
/// Each poll is counted. Reading the clock costs as much as a poll, so in a loop that does little else only
/// one poll in a batch is timed, and stands for the others. Where a function is given `now`, `now()` reads
/// the clock.
class Polls {
public:
    /// `clock_cost` is the ticks that it takes to read the clock.
    Polls(ThreadCell& cell, std::uint64_t clock_cost) : cell_(cell), clock_cost_(clock_cost) {}

    /// Says which call is under way, without a record: it may yet be folded.
    template <class Now>
    [[gnu::always_inline]] void begin(SiteId site, Now now) {
        if (!begin_untimed(site)) begin_timed(site, now());
    }
    /// The same for a poll that need not be timed. For any other it does nothing and returns false.
    [[gnu::always_inline]] bool begin_untimed(SiteId site) {
        if (unlikely(allowed_ == 0)) return false;
        auto* const run = find(site);
        if (unlikely(run == nullptr)) return false;
        untimed_ = run;
        --allowed_;
        publish(cell_.polling, site);
        return true;
    }
    /// The same for a call that will never be folded. There must be no runs.
    void announce(SiteId site, std::uint64_t time) {
        cell_.polling_since = time;
        publish(cell_.polling, site);
    }
    /// Ends the poll under way and counts it, if it is one that is not timed.
    [[gnu::always_inline]] bool fold_untimed() {
        if (unlikely(untimed_ == nullptr)) return false;
        ++untimed_->calls;
        end();
        return true;
    }
    /// Ends the timed poll under way, and counts it. Does nothing and returns false if its site would need a
    /// run and there is no room.
    bool fold_timed(std::uint64_t time);
    void end() { publish(cell_.polling, SiteId::none); }

    [[nodiscard]] bool under_way() const { return cell_.polling != SiteId::none; }
    /// The latest poll was timed, and the next need not be.
    [[nodiscard]] bool batch_begins() const { return allowed_ > 0 && untimed_ == nullptr; }
    /// Settles the time of untimed polls, which have ended by `time`, but for any that is under way.
    void catch_up(std::uint64_t time) {
        if (under_way()) due_ = 0;
        if (in_batch_) end_batch(time, false);
    }
    /// When the poll under way began. It needs `catch_up`, as do the runs.
    [[nodiscard]] std::uint64_t start() const { return cell_.polling_since; }

    [[nodiscard]] bool empty() const { return cell_.run_count == 0; }
    [[nodiscard]] std::span<Run> runs() { return {cell_.runs.data(), cell_.run_count}; }
    void clear() { publish(cell_.run_count, 0); }
    /// It is told of each pause between timed polls.
    [[nodiscard]] Naps& naps() { return naps_; }

private:
    /// There must be a run.
    [[gnu::always_inline]] Run* find(SiteId site) {
        for (auto* run = cell_.runs.data();;) {
            if (run->site == site) [[likely]] {
                return run;
            }
            if (++run == cell_.runs.data() + cell_.run_count) return nullptr;
        }
    }
    void earn(std::uint64_t ticks);
    void charge(std::uint64_t ticks);
    std::uint64_t weigh(std::uint64_t timed, std::uint64_t price);
    void begin_timed(SiteId site, std::uint64_t time);
    void end_batch(std::uint64_t time, bool spins_on);

    struct Sample {
        std::uint64_t calls = 0;  ///< How many of the run's calls have their time.
        std::uint64_t ticks = 0;  ///< Of the latest that was timed.
    };

    ThreadCell& cell_;
    std::uint64_t clock_cost_;
    Run* untimed_ = nullptr;     ///< The run of the poll under way, if that is not timed.
    std::uint64_t allowed_ = 0;  ///< How many more need not be.
    std::uint64_t pace_ = 0;     ///< The ticks from one poll to the next, of late.
    std::uint64_t lasted_ = 0;   ///< The ticks of the latest timed poll.
    std::uint64_t streak_ = 0;   ///< Of brisk polls.
    std::uint64_t batches_ = 0;
    std::int64_t credit_ = 0;
    /// The price of the latest poll. A slow one is often that in which MPI does what the next one reports.
    /// That is free: had it gone untimed, its time would have gone to that next poll.
    std::uint64_t due_ = 0;
    bool in_batch_ = false;
    std::array<Sample, std::tuple_size_v<decltype(ThreadCell::runs)>> samples_{};
    Naps naps_;
};

}  // namespace mpitrace::trace
