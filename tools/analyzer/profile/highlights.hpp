#pragma once

#include "profile/profile.hpp"

namespace mpitrace::analyzer {

/// Picks from a profile's tables. `costliest` is the call site that took longest while the ranks ran, or
/// null.
std::vector<Highlight> highlights_of(const Profile& profile, const CallProfile* costliest);

}  // namespace mpitrace::analyzer
