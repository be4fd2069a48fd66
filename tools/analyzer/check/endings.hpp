// How each rank ended, and what it was waiting for.
#pragma once

#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

/// A call or a request that has not finished.
struct Unfinished {
    CallSite site;  ///< Of a request: where it was made.
    Subject subject;
    RankSet absent;  ///< Who has not arrived at its collective.
};

struct UnfinishedCall {
    std::uint32_t thread = 0;
    double seconds = 0;  ///< At least this long.
    bool in_callback = false;
    Unfinished call;
    std::vector<Unfinished> requests;  ///< The first few.
    std::uint64_t request_count = 0;
};

/// Ranks that ended in the same way at the same place.
struct RankEnding {
    RankSet ranks;
    Ending ending = Ending::missing;
    std::optional<std::int64_t> exit_status;
    WorldState world = WorldState::unused;
    bool whole = false;
    std::string problem;
    std::string text;  ///< "was killed", to follow the ranks.
    std::vector<UnfinishedCall> waits;
    CallSite last_call;  ///< If it ended outside MPI; may be null.

    [[nodiscard]] bool has_failed() const { return exit_status.value_or(0) != 0; }
};

/// Those that MPI ended for an error come first, and the others in the order of their lowest ranks.
std::vector<RankEnding> describe_endings(const Job& job, const std::vector<RankOutcome>& outcomes);

}  // namespace mpitrace::analyzer
