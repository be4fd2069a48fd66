// What a rank made between two checkpoints, and had not released at the second.
#pragma once

#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

/// With these, a leak is what was made after the checkpoint `from`, and was still live at `to`.
struct Checkpoints {
    std::string from;  ///< Empty for the whole run.
    std::string to;
};

struct CheckpointLeaks {
    std::vector<OpenSite> open;
    std::string problem;  ///< Why the rank cannot be called clean; else empty.
};

CheckpointLeaks leaks_between(const Job& job, Rank rank, const Checkpoints& checkpoints);

}  // namespace mpitrace::analyzer
