// What a rank made between two checkpoints, and had not released at the second.
#pragma once

#include "check/check.hpp"
#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

struct CheckpointLeaks {
    std::vector<OpenSite> open;
    std::string problem;  ///< Why the rank cannot be called clean; else empty.
};

CheckpointLeaks leaks_between(const Job& job, Rank rank, const Checkpoints& checkpoints);
/// The finding of a leak rule for one of those sites.
Finding leak_at_checkpoint(const Job& job, const RankState& state, const OpenSite& open,
                           const Checkpoints& checkpoints);

}  // namespace mpitrace::analyzer
