// Whether the members of a collective that moves no data agree on what else they must give alike.
#pragma once

#include "check/rules/collective_blocks.hpp"

namespace mpitrace::analyzer {

/// For a constructor, or a call on a file. Unless `complete`, some members are missing.
std::optional<Disagreement> compare_settings(std::span<const CollectiveMember> members, bool complete,
                                             const Definitions& definitions);
/// For a fence, two of whose assertions are about all ranks.
std::optional<Disagreement> compare_assertions(std::span<const CollectiveMember> members);

}  // namespace mpitrace::analyzer
