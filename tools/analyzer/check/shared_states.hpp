// The other processes' part in a check: they read the ranks' states.
#pragma once

#include "check/rank_state.hpp"
#include "replay/shared_ranks.hpp"

namespace mpitrace::analyzer {

void serve_states(const Archive& archive, Share& share);
/// For a rank of Task::states that is not the leader's own.
RankState receive_state(const Job& job, SharedRanks& shared, Rank rank);

}  // namespace mpitrace::analyzer
