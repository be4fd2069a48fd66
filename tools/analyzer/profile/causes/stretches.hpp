// The program's own time, as stretches between two calls that communicate.
#pragma once

#include "replay/consumer.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

struct StretchId {
    replay::CallId after;
    replay::CallId before;

    [[nodiscard]] std::uint64_t key() const { return trace::mix(after.key(), before.key()); }
};

struct Stretch {
    StretchId id;
    Ticks from = 0;
    Ticks to = 0;
    Ticks own = 0;  ///< Without the time in MPI's queries and constructors.
};

/// One rank's time in all stretches between two calls.
struct StretchTime {
    StretchId id;
    Rank rank = 0;
    std::int64_t ticks = 0;
};

/// Finds the stretches of a rank's main thread.
class StretchFinder {
public:
    explicit StretchFinder(bool foreign) : foreign_(foreign) {}

    /// The stretch that this call ends, if there is one.
    std::optional<Stretch> entered(const replay::Thread& thread) {
        if (!is_open_ || !is_boundary(thread)) return std::nullopt;
        is_open_ = false;
        const auto length = thread.now - open_.from;
        open_.id.before = thread.calls.back().id;
        open_.own = length - std::min(length, thread.mpi - mpi_before_);
        open_.to = thread.now;
        if (thread.spin_until > open_.from && thread.idle_from > open_.from) {
            open_.to = std::min(thread.idle_from, thread.now);
        } else {
            open_.from = std::clamp(thread.spin_until, open_.from, thread.now);
        }
        return open_.own > 0 ? std::optional(open_) : std::nullopt;
    }

    void left(const replay::Thread& thread) {
        if (!is_boundary(thread)) return;
        is_open_ = !thread.calls.back().function->is(trait::ends_mpi);
        open_.id.after = thread.calls.back().id;
        open_.from = thread.now;
        mpi_before_ = thread.mpi;
    }

private:
    // Queries such as MPI_Wtime are folded, so the timeline does not say when each was made.
    [[nodiscard]] bool is_boundary(const replay::Thread& thread) const {
        const auto& call = thread.calls.back();
        const auto family = call.function->family;
        const bool communicates = family <= Family::request || family == Family::rma || family == Family::io;
        return thread.number == 0 && call.function->is_mpi() &&
               thread.calls.size() == call.regions_around + 1 &&
               (communicates || call.function->traits != 0 || foreign_);
    }

    bool foreign_;
    bool is_open_ = false;
    Stretch open_;
    Ticks mpi_before_ = 0;
};

}  // namespace mpitrace::analyzer
