// Adds up the calls of one rank.
#pragma once

#include "profile/causes/stalls.hpp"
#include "profile/causes/tiny_messages.hpp"
#include "profile/communicators.hpp"
#include "profile/totals.hpp"
#include "profile/traffic.hpp"
#include "replay/consumer.hpp"

namespace mpitrace::analyzer {

/// What is to be profiled.
struct Profiling {
    replay::Period period;
    std::vector<char> in_scope;  ///< By rank.

    auto members() { return std::tie(period, in_scope); }
};

struct RankTotals {
    Rank rank = 0;
    bool has_events = false;
    bool other_threads_call_mpi = false;
    bool has_unshown_calls = false;  ///< They are in the totals, though not in the timeline.
    bool killed_in_call = false;
    Ticks begin = 0;
    Ticks run = 0;
    Ticks mpi = 0;
};

/// What the calls of some ranks come to.
struct JobTotals {
    std::vector<RankTotals> ranks;
    std::vector<StretchTime> stretches;
    std::unordered_map<std::uint64_t, std::pair<replay::CallId, CallTotals>> calls;
    TrafficTotals traffic;
    TrafficTotals one_sided;
    JobCommunicators communicators;
    std::vector<TinyMessages> tiny_messages;
    Absences absences;
    /// For a call that starts persistent requests, one that has made them. A request's row is its maker's.
    std::map<std::pair<Rank, std::uint64_t>, replay::CallId> makers;

    void add(replay::CallId call, const CallTotals& totals);
    void merge(const JobTotals& other);
    auto members() {
        return std::tie(ranks, stretches, calls, traffic, one_sided, communicators, tiny_messages, absences,
                        makers);
    }
};

/// It merges into `job`.
std::unique_ptr<replay::RankConsumer> make_rank_profiler(const Archive& archive, const Profiling& profiling,
                                                         Rank rank, JobTotals& job);

}  // namespace mpitrace::analyzer
