// The words for handles and transfers that all findings share.
#pragma once

#include "analyse/finding.hpp"

namespace mpitrace::analyzer {

/// "communicator"
std::string_view noun_of(HandleKind kind);
/// "1 request", "2 requests"
std::string counted(std::uint64_t count, std::string_view noun);

Subject describe(const Definitions& definitions, Rank rank, const Transfer& transfer);
Subject describe(const Definitions& definitions, Rank rank, const OpenHandle& handle);

}  // namespace mpitrace::analyzer
