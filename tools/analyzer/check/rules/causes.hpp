#pragma once

#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

/// Why these handles leaked, if their history says. `made` is how many their site made on that rank.
std::optional<Cause> likely_cause(const Job& job, const OpenSite& open, std::uint64_t made);

}  // namespace mpitrace::analyzer
