// MPI's matching rules: what a message or a collective is matched by, and who needs whom.
#pragma once

#include "archive/events.hpp"
#include "profile/places.hpp"
#include "profile/spool.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

/// Messages do not overtake each other, so with the real source and tag of each receive known, wildcards need
/// no more thought: the nth send of a channel meets its nth receive. `maker` made the request, or is the
/// call.
inline std::uint64_t message_channel(Rank from, Rank to, const Message& message, const CallPlace& maker) {
    const std::uint64_t partitioned = maker.role == CallPlace::Role::makes_partitioned ? 1 : 0;
    return trace::mix(partitioned, std::uint64_t{from} << 32U | to,
                      index_of(message.comm) << 32U | message.tag);
}

/// Makes `endpoint` the part of `own` in the collective, unless nobody can be said to wait in that.
void join_collective(Endpoint& endpoint, const Definitions& definitions, Rank own,
                     const Collective& collective, const CallPlace& maker);

}  // namespace mpitrace::analyzer
