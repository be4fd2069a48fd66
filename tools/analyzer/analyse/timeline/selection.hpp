// A part of a job: some ranks, in a window of time.
#pragma once

#include <algorithm>

#include "analyse/profile/profile.hpp"

namespace mpitrace::analyzer::timeline {

class Selection {
public:
    /// Throws trace::Error if the job has no such ranks, or ends before the window starts.
    Selection(const Archive& archive, const ProfileScope& scope);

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

}  // namespace mpitrace::analyzer::timeline
