#pragma once

#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

/// Why these handles leaked, if their history says.
std::optional<Cause> likely_cause(const Job& job, const RankState& state, const OpenSite& open);

}  // namespace mpitrace::analyzer
