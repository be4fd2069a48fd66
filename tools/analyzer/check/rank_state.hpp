// A rank's summary, summed by call site: its size follows the sites, not the handles.
#pragma once

#include <map>
#include <tuple>

#include "check/finding.hpp"
#include "parallel/map_ranks.hpp"

namespace mpitrace::analyzer {

/// What the analyses of one job share.
struct Job {
    const Archive& archive;
    CallSites& sites;
    bool races = false;  ///< --races

    [[nodiscard]] const Definitions& definitions() const { return archive.definitions(); }
    [[nodiscard]] const Process& process(Rank rank) const { return definitions().ranks.at(rank); }
};

/// The open handles of one kind that one call site made.
struct OpenSite {
    HandleKind kind = HandleKind::request;
    CallSite site;
    std::uint64_t count = 0;
    std::uint32_t flags = 0;  ///< Those that any of them has; all agree on flag::freed.
    bool newest = true;       ///< They are the last that the site made.
    std::vector<OpenHandle> examples{};
    std::vector<HandleStep> history{};
    std::map<std::size_t, std::size_t> candidates{};  ///< How much of each of the rank's lists applies.

    [[nodiscard]] bool is(std::uint32_t any_of) const { return (flags & any_of) != 0; }
    [[nodiscard]] Operation operation() const { return examples.front().transfer.operation; }
    /// Null if that step never happened.
    [[nodiscard]] const HandleStep* find(Step step) const;
    auto members() { return std::tie(kind, count, flags, newest, examples, history, candidates); }
};

struct SiteUsage {
    HandleKind kind = HandleKind::request;
    CallSite site;
    Usage usage;
    CallingContextId context = CallingContextId::none;  ///< One of those that give the site.

    auto members() { return std::tie(kind, usage, context); }
};

/// An unfinished call, and the requests that it holds.
struct Blockage {
    static constexpr std::size_t most_requests = 256;

    PendingCall call;
    std::vector<OpenHandle> requests;
    std::uint64_t request_count = 0;

    auto members() { return std::tie(call, requests, request_count); }
};

/// What the analyses across ranks need to keep of each.
struct RankOutcome {
    bool readable = false;  ///< Its summary was read.
    bool intact = false;    ///< So are the files of its other threads.
    std::vector<Blockage> blockages;
    bool has_generalized_request = false;
    std::map<CommId, std::uint64_t> collectives_entered;
    CallingContextId last_call = CallingContextId::none;  ///< Read only for a rank that ended early.
    std::optional<Ticks> fatal_error;                     ///< When MPI ended it for one.

    /// False without a count: it has freed the communicator, or is still making it.
    [[nodiscard]] bool has_yet_to_enter(const Transfer& collective) const {
        const auto count = collectives_entered.find(collective.comm);
        return count != collectives_entered.end() && count->second < collective.ordinal;
    }
    auto members() {
        return std::tie(readable, intact, blockages, has_generalized_request, collectives_entered, last_call,
                        fatal_error);
    }
};

struct RankState {
    Rank rank = 0;
    std::vector<std::string> damage;  ///< Sentences that name a file.
    std::vector<OpenSite> open;
    std::vector<std::vector<CallingContextId>> candidate_lists;
    std::vector<SiteUsage> sites;
    std::map<std::pair<HandleKind, const CallStack*>, std::size_t> site_index;
    std::vector<MisuseCount> misuses;
    /// The calls that hung a delete callback on MPI_COMM_WORLD.
    std::vector<CallingContextId> world_attributes;
    RankOutcome outcome;

    /// Null if the summary has no counts for that site.
    [[nodiscard]] const Usage* usage_of(HandleKind kind, const CallSite& site) const;
    /// Without the sites, which are addresses in one process.
    auto members() {
        return std::tie(rank, damage, open, candidate_lists, sites, misuses, world_attributes, outcome);
    }
};

/// Reads the states of all ranks, on all the analyzer's processes. Damage to a rank's files is noted in its
/// state, not thrown. As in map_in_order, `work` runs on this process, and returns the rank's merge.
void map_rank_states(const Job& job, const std::function<Merge(RankState)>& work);

}  // namespace mpitrace::analyzer
