// Whether the members of a collective agree on what each gives to each.
#pragma once

#include "check/rules/payloads.hpp"

namespace mpitrace::analyzer {

struct CollectiveMember {
    const replay::Endpoint* endpoint = nullptr;
    std::shared_ptr<const replay::Arguments> arguments;
    std::uint32_t position = 0;  ///< Its rank in the communicator.
};

/// Two members, and what each of them did: "gives 4 MPI_INT to rank 2".
struct Disagreement {
    const CollectiveMember* offender;
    std::string offenders_deed;
    const CollectiveMember* other;
    std::string others_deed;
    std::string_view fix;
};

/// The members are of an intra-communicator, and agree on the call and the root. Unless `complete`, some are
/// missing.
std::optional<Disagreement> compare_blocks(std::span<const CollectiveMember> members, bool complete,
                                           Payloads& payloads);

}  // namespace mpitrace::analyzer
