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

/// Who has not reached a collective. It remembers its answers, since many ranks ask the same.
class Attendance {
public:
    Attendance(const Job& job, const std::vector<RankOutcome>& outcomes) : job_(job), outcomes_(outcomes) {}

    /// The members that are known not to have entered this collective.
    const RankSet& absent_from(const Transfer& collective);
    const RankSet& absent_from_finalize();
    [[nodiscard]] bool in_finalize(Rank rank) const;

private:
    /// Whether the summary says how things stood when the rank stopped.
    [[nodiscard]] bool current(Rank rank) const;

    const Job& job_;
    const std::vector<RankOutcome>& outcomes_;
    std::map<std::pair<CommId, std::uint64_t>, RankSet> absent_;
    std::optional<RankSet> not_finalizing_;
};

/// Those that MPI ended for an error come first, and the others in the order of their lowest ranks.
std::vector<RankEnding> describe_endings(const Job& job, const std::vector<RankOutcome>& outcomes);

}  // namespace mpitrace::analyzer
