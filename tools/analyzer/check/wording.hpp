// The words for handles and transfers that all findings share.
#pragma once

#include "check/finding.hpp"
#include "replay/operations.hpp"

namespace mpitrace::analyzer {

/// "communicator"
std::string_view noun_of(HandleKind kind);

Subject describe(const Definitions& definitions, Rank rank, const Transfer& transfer);
Subject describe(const Definitions& definitions, Rank rank, const OpenHandle& handle);
Transfer transfer_of(const replay::Endpoint& endpoint);

/// How many steps of a cycle get a note.
inline constexpr std::size_t most_steps_told = 12;
/// "rank 0 waits for rank 1 (receive from rank 1, tag 7)"
std::string step_text(Rank rank, Rank awaited, const std::string& subject, std::string_view verb = "waits");
std::string rest_of_cycle_text(std::size_t steps);

}  // namespace mpitrace::analyzer
