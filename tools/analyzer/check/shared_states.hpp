// Reads the states of all ranks, on all the analyzer's processes.
#pragma once

#include <functional>

#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

/// As map_in_order: `work` runs on this process, side by side for several ranks, and returns the rank's
/// merge.
void map_rank_states(const Job& job, const std::function<std::function<void()>(RankState)>& work);

}  // namespace mpitrace::analyzer
