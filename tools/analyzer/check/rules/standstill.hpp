// The threads of a job that stand still in MPI, and what keeps their ranks from being called stuck.
#pragma once

#include "check/rank_state.hpp"
#include "check/rules/blocking.hpp"
#include "check/rules/hang_evidence.hpp"

namespace mpitrace::analyzer {

/// The transfer of a blocked call, or of a request that it holds.
struct Need {
    OpenOperation operation;
    CallingContextId context = CallingContextId::none;
    Transfer transfer;

    [[nodiscard]] Rank rank() const { return operation.rank; }
    /// Whether the transfer's peers and tags say what it waits for.
    [[nodiscard]] bool is_plain() const;
};

struct BlockedThread {
    std::uint32_t thread = 0;
    CallingContextId context = CallingContextId::none;
    Blocks how = Blocks::unknown;
    double seconds = 0;  ///< At least this long.
    std::vector<Need> needs;
    bool needs_are_all = true;
};

struct BlockedRank {
    std::vector<BlockedThread> threads;
    /// Why it might act though they never return, to follow "rank 3 "; empty if it cannot.
    std::string way_out;
    bool only_by_other_threads = false;
};

/// Whether the rank is in a call whose end depends on others, or was last seen polling.
bool may_be_blocked(const Job& job, const RankOutcome& outcome, Rank rank);

struct Standstill {
    /// Replays the job. Throws trace::Error.
    Standstill(const Job& of, const std::vector<RankOutcome>& endings);

    const Job& job;
    const std::vector<RankOutcome>& outcomes;
    HangEvidence evidence;
    /// One has no threads if it is outside MPI, has just come there, or was not seen.
    std::vector<BlockedRank> ranks;
};

/// A message that waits for a receive while the rank waits for one with another tag or communicator.
struct NearMiss {
    Note note;
    Cause cause;
};
std::optional<NearMiss> near_miss_of(const Need& need, const Standstill& hang);

}  // namespace mpitrace::analyzer
