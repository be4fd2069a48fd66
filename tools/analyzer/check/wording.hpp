// The words for handles and transfers that all findings share.
#pragma once

#include "check/finding.hpp"

namespace mpitrace::analyzer {

/// "communicator"
std::string_view noun_of(HandleKind kind);

Subject describe(const Definitions& definitions, Rank rank, const Transfer& transfer);
Subject describe(const Definitions& definitions, Rank rank, const OpenHandle& handle);

}  // namespace mpitrace::analyzer
