#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "intercept/process/settings.hpp"
#include "trace/job_folder.hpp"
#include "trace/journal/journal.hpp"

namespace mpitrace::intercept {

/// The life of this process's trace. It begins in memory at the first MPI call, moves to the job's folder
/// when MPI has started, and is converted when the process exits.
///
/// Like all state of the library it is never destroyed: static destructors can call MPI.
class Recorder {
public:
    Recorder();

    /// False after a failure, at exit and in a forked child. Calls are then only forwarded.
    static bool recording() { return !is(stopped); }
    /// Calls of this family are being recorded on the timeline, by the processor's counter; requests are
    /// serial, and MPI has not been finalized.
    static bool is_usual(Family family) {
        return !is(left_out(family) | no_counter | concurrent | after_finalize | stopped);
    }

    /// True while MPI lets only one thread at a time work on requests. Neither MPI nor we need locks for them
    /// then.
    static bool requests_are_serial() { return !is(concurrent); }

    trace::Journal& journal() { return journal_; }
    static std::uint64_t now() { return clock_.now(); }

    /// Takes the rank's place in its job, unless it has one already.
    void start(std::uint32_t rank, std::uint32_t ranks, bool spawned = false);
    void set_world(WorldState world);
    void count_session(int change);
    /// MPI has been started with or without MPI_THREAD_MULTIPLE.
    void set_thread_level(bool multiple);
    void abort(int code);

    /// MPI can be asked about its handles.
    [[nodiscard]] bool active() const { return active_.load(std::memory_order_relaxed); }
    /// Only a few calls are still allowed.
    static bool finalized() { return is(after_finalize); }
    [[nodiscard]] bool world_finalized() {
        return trace::peek(journal_.header().world) == WorldState::finalized;
    }
    /// The program can get handles from calls that we do not see.
    [[nodiscard]] bool has_blind_spots() const { return blind_spots_.load(std::memory_order_relaxed); }

    static bool timeline_has(Family family) { return !is(left_out(family)); }
    /// Nothing more will be added to the timeline.
    static bool timeline_closed() { return is(closed); }
    void close_timeline(const char* reason);
    void pause_timeline(bool pause);

    void exit(int status);

private:
    // The bits of `conditions_`.
    static constexpr std::uint32_t left_out(Family family) { return 1U << index_of(family); }
    static constexpr std::uint32_t all_left_out = (1U << family_names.size()) - 1;
    static constexpr std::uint32_t no_counter = 1U << 27U;
    static constexpr std::uint32_t concurrent = 1U << 28U;
    static constexpr std::uint32_t closed = 1U << 29U;
    static constexpr std::uint32_t after_finalize = 1U << 30U;
    static constexpr std::uint32_t stopped = 1U << 31U;
    static bool is(std::uint32_t any) { return (conditions_.load(std::memory_order_relaxed) & any) != 0; }

    static void set(std::uint32_t condition, bool holds) {
        holds ? conditions_ |= condition : conditions_ &= ~condition;
    }

    void describe_process();
    void check_coverage();
    void note_unknown_use(const std::string& function);
    void update_phase();
    void complain(const std::string& message);

    // Every call reads these.
    static inline std::atomic<std::uint32_t> conditions_ = concurrent;
    static inline constinit trace::Clock clock_{trace::ClockSource::monotonic};

    std::atomic<bool> active_ = false;
    std::atomic<bool> blind_spots_ = false;
    Settings settings_;
    trace::Journal journal_;
    std::mutex mutex_;
    std::optional<trace::JobFolder> job_;
    bool started_ = false;
    bool aborted_ = false;
    int sessions_ = 0;
    int pid_ = 0;
};

/// Null until the first recorded call.
inline Recorder* the_recorder = nullptr;
inline Recorder& recorder() { return *the_recorder; }

}  // namespace mpitrace::intercept
