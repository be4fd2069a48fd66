// The program's own time, as stretches between two calls that communicate.
#pragma once

#include "replay/consumer.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

struct StretchId {
    replay::CallId after;
    replay::CallId before;
    RegionId region = RegionId::none;  ///< The innermost that holds all of it.

    [[nodiscard]] std::uint64_t key() const { return trace::mix(after.key(), before.key(), region); }
};

struct Stretch {
    StretchId id;
    Ticks from = 0;
    Ticks to = 0;
    Ticks own = 0;           ///< Without the time in MPI's queries and constructors.
    bool has_polls = false;  ///< The timeline has folded them into the call before it.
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

    /// The stretch that this call ends, or null. It lasts until the call is left.
    const Stretch* entered(const replay::Thread& thread) {
        if (!is_open_ || !is_boundary(thread)) return nullptr;
        is_open_ = false;
        const auto length = thread.now - open_.from;
        open_.id.before = thread.calls.back().id;
        open_.id.region = regions_ > 0 ? thread.calls[regions_ - 1].id.region : RegionId::none;
        open_.own = length - std::min(length, thread.mpi - mpi_before_);
        open_.to = thread.now;
        if (thread.spin_until > open_.from && thread.idle_from > open_.from) {
            open_.to = std::min(thread.idle_from, thread.now);
        } else {
            open_.from = std::clamp(thread.spin_until, open_.from, thread.now);
        }
        return open_.own > 0 ? &open_ : nullptr;
    }

    void left(const replay::Thread& thread) {
        if (thread.number == 0) regions_ = std::min(regions_, thread.calls.size() - 1);
        if (!is_boundary(thread)) return;
        const auto& call = thread.calls.back();
        is_open_ = !call.function->is(trait::ends_mpi);
        regions_ = call.regions_around;
        open_.id.after = call.id;
        open_.has_polls = call.calls > 1;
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
    std::size_t regions_ = 0;  ///< How many have been open since its start.
};

}  // namespace mpitrace::analyzer
