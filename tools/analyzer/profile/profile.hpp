#pragma once

#include "profile/figures/figures.hpp"

namespace mpitrace::analyzer {

/// Such as "late-sender".
std::string_view name_of(WaitKind kind);

/// Reads each event once. Throws trace::Error if a file is damaged, or the scope names a rank that the job
/// lacks.
Profile profile_of(const Archive& archive, StackTable& stacks, const Scope& scope = {});

}  // namespace mpitrace::analyzer
