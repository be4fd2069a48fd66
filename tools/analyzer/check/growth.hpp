#pragma once

#include "check/finding.hpp"

namespace mpitrace::analyzer {

/// The sites of one rank whose live handles rose all through a run of this much progress. Those of a pool do
/// not: it is built early, or in a burst.
std::vector<const SiteCounts*> piling_up(const std::vector<SiteCounts>& sites, std::uint64_t progress);

/// Says how far a site's communicators are from the ceiling of the MPI with this version string, if it is
/// known.
void add_ceiling(Usage& usage, std::string_view mpi, std::uint64_t open_on_rank);

}  // namespace mpitrace::analyzer
