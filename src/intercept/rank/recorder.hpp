#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "intercept/process/launcher.hpp"
#include "intercept/process/settings.hpp"
#include "trace/job_folder.hpp"
#include "trace/journal/journal.hpp"
#include "trace/recovery.hpp"

namespace mpitrace::intercept {

/// The life of one rank's trace. It begins in memory at the first MPI call, moves to the job's folder when
/// MPI has started, and is converted when the process exits.
class Recorder {
public:
    Recorder();

    /// False after a failure, at exit and in a forked child. Calls are then only forwarded.
    [[nodiscard]] bool recording() const { return !is(stopped); }
    /// A call of this family is left out of the timeline, or comes while MPI is not active.
    [[nodiscard]] bool is_unusual(Family family) const { return is(left_out(family) | inactive); }
    /// See spin.hpp.
    [[nodiscard]] bool allows_spins(Family family) const {
        return !is(left_out(family) | inactive | error_handlers | full_checks | stopped);
    }

    /// The program has made an error handler, which may jump out of any call.
    [[nodiscard]] bool has_error_handlers() const { return is(error_handlers); }
    void expect_error_handlers() { set(error_handlers, true); }

    [[nodiscard]] Checks checks() const { return settings_.checks; }
    [[nodiscard]] bool has_full_checks() const { return is(full_checks); }
    trace::Journal& journal() { return journal_; }
    static std::uint64_t now() { return clock_.now(); }

    /// MPI is about to be started. If the process dies in that, no other job may pass for this one.
    void announce();
    /// Takes the rank's place in its job, unless it has one already.
    void start(std::uint32_t rank, std::uint32_t ranks, bool spawned = false);
    /// The same before MPI has started, so that a call which comes too early is not lost with the process.
    void start_early();
    void set_world(WorldState world);
    void count_session(int change);
    void abort(int code);
    /// MPI is about to end the process for an error, perhaps without calling `exit`.
    void fail(int status);

    [[nodiscard]] bool is_thread_multiple() { return trace::peek(journal_.header().thread_multiple) != 0; }
    void note_thread_multiple() { trace::poke(journal_.header().thread_multiple, 1); }
    void note_tag_limit_asked() { trace::poke(journal_.header().asked_tag_limit, 1); }

    /// MPI can be asked about its handles.
    [[nodiscard]] bool active() const { return !is(inactive); }
    /// Only a few calls are still allowed.
    [[nodiscard]] bool finalized() const { return is(after_finalize); }
    [[nodiscard]] WorldState world() { return trace::peek(journal_.header().world); }
    /// The program can get handles from calls that we do not see.
    [[nodiscard]] bool has_blind_spots() const { return blind_spots_.load(std::memory_order_relaxed); }

    [[nodiscard]] bool timeline_has(Family family) const { return !is(left_out(family)); }
    /// Nothing that is added to the timeline from now on is sure to stay there.
    [[nodiscard]] bool timeline_closed() const { return is(closed | summing); }
    /// Calls are recorded as for the timeline, and then summed by site.
    [[nodiscard]] bool sums() const { return is(summing); }
    void close_timeline(const char* reason);
    void pause_timeline(bool pause);

    /// Ends the recording. Returns whether the journal is this process's to seal.
    bool end();
    /// What `end` returned.
    [[nodiscard]] bool awaits_seal() const { return awaits_seal_; }
    /// Returns the rank if it is to be converted now. Throws Error.
    std::optional<trace::SealedRank> seal(Ending ending, int status);
    /// Says on stderr what has gone wrong, unless another rank of the job has.
    void complain(const std::string& message);
    /// Looks for calls of functions that are not recorded. The program may load more code at any time.
    void check_coverage();

private:
    // The bits of `conditions_`.
    static constexpr std::uint32_t left_out(Family family) { return 1U << index_of(family); }
    static constexpr std::uint32_t all_left_out = (1U << family_names.size()) - 1;
    static constexpr std::uint32_t full_checks = 1U << 24U;
    static constexpr std::uint32_t error_handlers = 1U << 26U;
    static constexpr std::uint32_t summing = 1U << 25U;
    static constexpr std::uint32_t inactive = 1U << 28U;
    static constexpr std::uint32_t closed = 1U << 29U;
    static constexpr std::uint32_t after_finalize = 1U << 30U;
    static constexpr std::uint32_t stopped = 1U << 31U;
    [[nodiscard]] bool is(std::uint32_t any) const {
        return (conditions_.load(std::memory_order_relaxed) & any) != 0;
    }

    void set(std::uint32_t condition, bool holds) {
        holds ? conditions_ |= condition : conditions_ &= ~condition;
    }

    void describe_process();
    void cut_timeline(const char* reason);
    void update_phase();

    // Every call reads these.
    std::atomic<std::uint32_t> conditions_ = inactive;
    static inline constinit trace::Clock clock_{trace::ClockSource::monotonic};

    std::atomic<bool> blind_spots_ = false;
    Settings settings_;
    trace::Journal journal_;
    std::mutex mutex_;
    std::optional<trace::JobFolder> job_;
    std::optional<trace::JobFolder::Announcement> announcement_;
    std::optional<Seat> seat_;
    bool awaits_seal_ = false;
    bool aborted_ = false;
    int sessions_ = 0;
    int pid_ = 0;
};

}  // namespace mpitrace::intercept
