#pragma once

#include "replay/operations.hpp"
#include "trace/dependence.hpp"

namespace mpitrace::analyzer::replay {

inline trace::Dependence dependence_of(const Endpoint& member) {
    if (member.on == Endpoint::On::window && member.operation == index_of(trace::CollectiveOp::barrier))
        return {true, true, false};  // A fence may wait for any rank, or for none.
    const bool only_prepares = member.is(trait::persistent) && member.request == no_request;
    if (member.on != Endpoint::On::communicator || member.is(trait::neighbourhood | trait::of_some_members) ||
        only_prepares || member.named_peer == trace::root_in_this_group) {
        return {};
    }
    return trace::dependence_in(trace::CollectiveOp{member.operation}, member.peer == member.rank,
                                member.bytes > 0);
}

}  // namespace mpitrace::analyzer::replay
