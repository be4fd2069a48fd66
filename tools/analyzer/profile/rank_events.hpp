// Adds one rank's events up to its part of the profile.
#pragma once

#include "profile/places.hpp"
#include "profile/spool.hpp"
#include "profile/tally.hpp"
#include "profile/traffic.hpp"

namespace mpitrace::analyzer {

/// What the readers of all ranks share.
struct Profiling {
    const Archive& archive;
    Places& places;
    Spool& spool;
    Window window;
    std::vector<bool> in_scope;  ///< By rank.
};

struct PlaceTally {
    const CallPlace* place = nullptr;
    CallTally tally;
};

struct RankTally {
    bool has_events = false;
    Ticks run = 0;
    Ticks mpi = 0;
    std::deque<PlaceTally> tallies;
    RankTraffic traffic;
    Spool::Stream endpoints;
    /// Receives and collectives that were started, and of which the trace never says what they matched.
    std::uint64_t unresolved = 0;
    bool other_threads_call_mpi = false;
};

RankTally profile_rank(const Profiling& profiling, Rank rank);

}  // namespace mpitrace::analyzer
