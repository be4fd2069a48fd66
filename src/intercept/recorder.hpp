#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "intercept/settings.hpp"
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
    static bool recording() { return !stopped_.load(std::memory_order_relaxed); }

    /// True while MPI lets only one thread at a time work on requests. Neither MPI nor we need locks for them
    /// then.
    static bool requests_are_serial() { return serial_.load(std::memory_order_relaxed); }

    trace::Journal& journal() { return journal_; }
    [[nodiscard]] std::uint64_t now() const { return journal_.clock().now(); }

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
    [[nodiscard]] bool finalized() const { return finalized_.load(std::memory_order_relaxed); }
    [[nodiscard]] bool world_finalized() {
        return trace::peek(journal_.header().world) == WorldState::finalized;
    }
    /// The program can get handles from calls that we do not see.
    [[nodiscard]] bool has_blind_spots() const { return blind_spots_.load(std::memory_order_relaxed); }

    [[nodiscard]] bool timeline_has(Family family) const {
        return (left_out_.load(std::memory_order_relaxed) >> index_of(family) & 1U) == 0;
    }
    /// Nothing more will be added to the timeline.
    [[nodiscard]] bool timeline_closed() const {
        return (left_out_.load(std::memory_order_relaxed) & closed) != 0;
    }
    void close_timeline(const char* reason);
    void pause_timeline(bool pause);

    void exit(int status);

private:
    static constexpr std::uint32_t closed = 1U << 31U;

    void describe_process();
    void check_coverage();
    void note_unknown_use(const std::string& function);
    void update_phase();
    void complain(const std::string& message);

    static inline std::atomic<bool> stopped_ = false;
    static inline std::atomic<bool> serial_ = false;
    std::atomic<std::uint32_t> left_out_ = 0;  ///< A bit for each Family, and `closed`.
    std::atomic<bool> active_ = false;
    std::atomic<bool> finalized_ = false;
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
