#include "replay/dependence.hpp"

#include <otf2/OTF2_Events.h>

namespace mpitrace::analyzer::replay {

Dependence dependence_in(std::uint8_t operation, bool is_root) {
    switch (operation) {
        case OTF2_COLLECTIVE_OP_BCAST:
        case OTF2_COLLECTIVE_OP_SCATTER: return {is_root, !is_root, true};
        case OTF2_COLLECTIVE_OP_SCATTERV: return {is_root, !is_root, false};
        case OTF2_COLLECTIVE_OP_REDUCE:
        case OTF2_COLLECTIVE_OP_GATHER: return {!is_root, is_root, true};
        case OTF2_COLLECTIVE_OP_GATHERV: return {!is_root, is_root, false};
        case OTF2_COLLECTIVE_OP_SCAN:
        case OTF2_COLLECTIVE_OP_EXSCAN: return {true, true, true, true};
        case OTF2_COLLECTIVE_OP_BARRIER:
        case OTF2_COLLECTIVE_OP_ALLGATHER:
        case OTF2_COLLECTIVE_OP_ALLTOALL:
        case OTF2_COLLECTIVE_OP_ALLREDUCE:
        case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return {true, true, true};
        case OTF2_COLLECTIVE_OP_DESTROY_HANDLE: return {};
        default: return {true, true, false};
    }
}

Dependence dependence_of(const Endpoint& member) {
    const bool only_prepares = member.is(trait::persistent) && member.request == no_request;
    if (member.on != Endpoint::On::communicator || member.is(trait::neighbourhood | trait::of_some_members) ||
        only_prepares || static_cast<std::uint32_t>(member.named_peer) == OTF2_COLLECTIVE_ROOT_THIS_GROUP) {
        return {};
    }
    return dependence_in(member.operation, member.peer == member.rank);
}

}  // namespace mpitrace::analyzer::replay
