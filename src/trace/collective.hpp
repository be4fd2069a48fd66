// How journals and archives name a collective and its root.
#pragma once

#include <cstdint>

namespace mpitrace::trace {

/// OTF2's numbers for collective operations.
enum class CollectiveOp : std::uint8_t {
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    allgatherv,
    alltoall,
    alltoallv,
    alltoallw,
    allreduce,
    reduce,
    reduce_scatter,
    scan,
    exscan,
    reduce_scatter_block,
    create_handle,
    destroy_handle,
};

/// OTF2's values for the root of a collective, where it is not a rank.
inline constexpr std::int32_t no_root = -1;
inline constexpr std::int32_t root_is_self = -2;
inline constexpr std::int32_t root_in_this_group = -3;

}  // namespace mpitrace::trace
