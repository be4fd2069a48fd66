// A part of a job: some ranks, in a window of time.
#pragma once

#include <algorithm>

#include "archive/archive.hpp"

namespace mpitrace::analyzer {

/// Which part of a job to look at.
struct Scope {
    std::vector<Rank> ranks{};  ///< Rising; empty for all.
    double from = 0;            ///< Since the start of the job.
    std::optional<double> to{};
    std::uint64_t depth = 1;  ///< How many frames, from the blamed one outwards, tell call sites apart.
};

class Selection {
public:
    /// Throws trace::Error if the job has no such ranks, or ends before the window starts.
    Selection(const Archive& archive, const Scope& scope);

    std::vector<Rank> ranks;  ///< Rising.
    Ticks from = 0;
    Ticks to = 0;

    [[nodiscard]] bool has(Rank rank) const { return std::binary_search(ranks.begin(), ranks.end(), rank); }
    [[nodiscard]] bool covers(Ticks time) const { return from <= time && time <= to; }
    [[nodiscard]] bool touches(Ticks start, Ticks end) const { return start <= to && end >= from; }
    [[nodiscard]] Ticks clamp(Ticks time) const { return std::clamp(time, from, to); }
};

/// Since the start of the job.
std::uint64_t nanoseconds_at(const Clock& clock, Ticks time);

}  // namespace mpitrace::analyzer
