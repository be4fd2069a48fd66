#include "profile/channels.hpp"

#include <otf2/OTF2_Events.h>

namespace mpitrace::analyzer {
namespace {

/// With the forms whose sizes differ by rank, a rank may need nothing from the one that comes last.
unsigned dependence(std::uint8_t operation, bool root) {
    constexpr unsigned both = Endpoint::gives | Endpoint::takes;
    const unsigned from_root = root ? Endpoint::gives : Endpoint::takes;
    const unsigned to_root = root ? Endpoint::takes : Endpoint::gives;
    switch (operation) {
        case OTF2_COLLECTIVE_OP_BCAST:
        case OTF2_COLLECTIVE_OP_SCATTER: return from_root | Endpoint::synchronises;
        case OTF2_COLLECTIVE_OP_SCATTERV: return from_root;
        case OTF2_COLLECTIVE_OP_REDUCE:
        case OTF2_COLLECTIVE_OP_GATHER: return to_root | Endpoint::synchronises;
        case OTF2_COLLECTIVE_OP_GATHERV: return to_root;
        case OTF2_COLLECTIVE_OP_SCAN:
        case OTF2_COLLECTIVE_OP_EXSCAN: return both | Endpoint::prefix | Endpoint::synchronises;
        case OTF2_COLLECTIVE_OP_BARRIER:
        case OTF2_COLLECTIVE_OP_ALLGATHER:
        case OTF2_COLLECTIVE_OP_ALLTOALL:
        case OTF2_COLLECTIVE_OP_ALLREDUCE:
        case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return both | Endpoint::synchronises;
        default: return both;
    }
}

}  // namespace

void join_collective(Endpoint& endpoint, const Definitions& definitions, Rank own,
                     const Collective& collective, const CallPlace& maker) {
    const auto* comm = definitions.communicators.find(collective.comm);
    const bool partial = maker.role == CallPlace::Role::involves_few ||
                         (maker.is_persistent() && maker.site->call.find("Neighbor_") != std::string::npos);
    if (comm == nullptr || comm->group->self || partial ||
        collective.operation == OTF2_COLLECTIVE_OP_DESTROY_HANDLE)
        return;
    const bool root =
        collective.root == OTF2_COLLECTIVE_ROOT_SELF || comm->rank_of(own, collective.root) == own;
    auto flags =
        collective.root == OTF2_COLLECTIVE_ROOT_THIS_GROUP ? 0U : dependence(collective.operation, root);
    // A rank of an inter-communicator needs only the other group.
    if (comm->second_group) flags &= ~unsigned{Endpoint::synchronises};
    endpoint.kind = Endpoint::Kind::collective;
    endpoint.flags = flags & 0xfU;
    endpoint.partner = static_cast<std::uint32_t>(collective.comm);
    // Ranks may start persistent collectives in different orders; the operation tells most of them apart.
    const std::uint64_t persistent = maker.is_persistent() ? 1 : 0;
    endpoint.channel = trace::mix(2 + persistent, index_of(collective.comm) << 8U | collective.operation);
}

}  // namespace mpitrace::analyzer
