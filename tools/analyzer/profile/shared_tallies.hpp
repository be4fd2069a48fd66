// The other processes' part in a profile: they read the ranks' events.
#pragma once

#include "profile/rank_events.hpp"
#include "replay/shared_ranks.hpp"

namespace mpitrace::analyzer {

/// The terms of Task::tallies.
std::string terms_of(const Profiling& profiling);
void serve_tallies(const Archive& archive, const std::string& terms, Share& share);
/// For a rank that is not the leader's own. Its endpoints go into the leader's spool.
RankTally receive_tally(const Profiling& profiling, SharedRanks& shared, Rank rank);

}  // namespace mpitrace::analyzer
