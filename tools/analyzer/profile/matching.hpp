// Matches the endpoints of all ranks. It goes through them in the order of time, and so holds only what was
// in flight at one moment of the run.
#pragma once

#include "profile/rank_events.hpp"

namespace mpitrace::analyzer {

struct RankEndpoints {
    Spool::Stream stream;
    bool absent = false;          ///< The trace has nothing of this rank.
    bool lacks_any = false;       ///< Its timeline has gaps.
    bool lacks_receives = false;  ///< See RankTally::unresolved.
};

/// Fills in the waits, the waiting of profile.ranks, and the caveats of both.
void find_waits(const Profiling& profiling, const std::vector<RankEndpoints>& ranks, Profile& profile);

}  // namespace mpitrace::analyzer
