// Ranks that are bound to fewer cores than they are.
#pragma once

#include "profile/figures/figures.hpp"

namespace mpitrace::analyzer {

/// Needs the profile's ranks and any critical path. `costliest` is the call site at which it is shown.
void add_shared_cores(const Definitions& definitions, const CallSite& costliest, Profile& profile);

}  // namespace mpitrace::analyzer
