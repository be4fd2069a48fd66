#pragma once

#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

/// The sites of one rank whose live handles rose all through a run of this much progress. Those of a pool do
/// not: it is built early, or in a burst.
std::vector<const SiteCounts*> piling_up(const std::vector<SiteCounts>& sites, std::uint64_t progress);

/// Says how far one rank's sites are, together, from the ceiling of the MPI with this version string, if it
/// is known.
void add_ceilings(std::vector<SiteUsage>& sites, std::string_view mpi);

}  // namespace mpitrace::analyzer
