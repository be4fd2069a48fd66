// Whether the members of a collective agree on what each gives to each.
#pragma once

#include <functional>

#include "check/rules/payloads.hpp"

namespace mpitrace::analyzer {

struct CollectiveMember {
    const replay::Endpoint* endpoint = nullptr;
    std::shared_ptr<const replay::Arguments> arguments;
    std::uint32_t position = 0;  ///< Its rank in the communicator.

    /// "reduces with MPI_SUM"
    [[nodiscard]] std::string op_text(const Definitions& definitions) const;
};

/// Two members, and what each of them did: "gives 4 MPI_INT to rank 2".
struct Disagreement {
    const CollectiveMember* offender;
    std::string offenders_deed;
    const CollectiveMember* other;
    std::string others_deed;
    std::string_view fix;
};

/// A member for which `deed` gives another text than for most.
std::optional<Disagreement> odd_one(std::span<const CollectiveMember> members,
                                    const std::function<std::string(const CollectiveMember&)>& deed,
                                    std::string_view fix);

/// The members are of an intra-communicator, and agree on the call and the root. Unless `complete`, some are
/// missing.
std::optional<Disagreement> compare_blocks(std::span<const CollectiveMember> members, bool complete,
                                           Payloads& payloads);

/// The root, the op and the blocks of a collective on an inter-communicator, whose members agree on the call.
std::optional<Disagreement> compare_across_groups(std::span<const CollectiveMember> members,
                                                  const Communicator& comm, Payloads& payloads,
                                                  const Definitions& definitions);

}  // namespace mpitrace::analyzer
