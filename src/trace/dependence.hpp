// Who needs whom in a collective.
#pragma once

#include "trace/collective.hpp"

namespace mpitrace::trace {

struct Dependence {
    bool gives = false;  ///< Others need its data.
    bool takes = false;  ///< It needs the data of those who give,
    /// and cannot end before all of them have started. Otherwise it may need nothing from the one that comes
    /// last.
    bool synchronises = false;
    bool prefix = false;  ///< A scan, which needs only the ranks before it.
};

/// A member that takes no bytes need not wait for anybody, except in a barrier.
constexpr Dependence dependence_in(CollectiveOp operation, bool is_root, bool takes_bytes) {
    switch (operation) {
        case CollectiveOp::barrier: return {true, true, true};
        case CollectiveOp::bcast:
        case CollectiveOp::scatter:
        case CollectiveOp::scatterv: return {is_root, !is_root, !is_root && takes_bytes};
        case CollectiveOp::reduce:
        case CollectiveOp::gather: return {!is_root, is_root, is_root && takes_bytes};
        case CollectiveOp::gatherv: return {!is_root, is_root, false};
        case CollectiveOp::scan:
        case CollectiveOp::exscan: return {true, true, takes_bytes, true};
        case CollectiveOp::allgather:
        case CollectiveOp::alltoall:
        case CollectiveOp::allreduce:
        case CollectiveOp::reduce_scatter:
        case CollectiveOp::reduce_scatter_block: return {true, true, takes_bytes};
        case CollectiveOp::destroy_handle: return {};
        default: return {true, true, false};
    }
}

}  // namespace mpitrace::trace
