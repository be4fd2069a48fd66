#include "profile/profile.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "archive/rank_set.hpp"
#include "parallel/map_ranks.hpp"
#include "profile/highlights.hpp"
#include "profile/matching.hpp"
#include "profile/shared_tallies.hpp"
#include "text/numbers.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

Window window_of(const Clock& clock, const Scope& scope) {
    const auto ticks = [&](double seconds) {
        const auto since = std::round(seconds * static_cast<double>(clock.ticks_per_second));
        return since < static_cast<double>(UINT64_MAX - clock.start) / 2
                   ? clock.start + static_cast<Ticks>(since)
                   : UINT64_MAX;
    };
    const auto from = scope.from > 0 ? ticks(scope.from) : 0;
    return {from, scope.to ? std::max(from, ticks(*scope.to)) : UINT64_MAX};
}

std::vector<bool> ranks_in(const Archive& archive, const Scope& scope) {
    std::vector<bool> chosen(archive.ranks(), scope.ranks.empty());
    for (const auto rank : scope.ranks) {
        if (rank >= archive.ranks()) {
            throw trace::Error(fmt::format("{} has no rank {}: it has {}", archive.description().name, rank,
                                           counted(archive.ranks(), "rank")));
        }
        chosen[rank] = true;
    }
    return chosen;
}

CallProfile row_of(const Clock& clock, const CallPlace& place, const CallTally& tally, bool with_site) {
    const auto percentile = [&](unsigned percent) {
        return clock.seconds(tally.durations.percentile(percent));
    };
    return {place.site->call,
            with_site ? place.site : nullptr,
            place.family,
            tally.calls,
            clock.seconds(tally.total),
            percentile(50),
            percentile(90),
            percentile(99),
            clock.seconds(tally.durations.longest()),
            tally.sent,
            tally.received,
            tally.moved,
            clock.seconds(tally.in_mpi)};
}

/// Returns the site that took longest, of those that are not the start-up or the shut-down.
std::optional<CallProfile> add_tables(const Clock& clock, const std::deque<CallPlace>& places,
                                      const std::vector<CallTally>& tallies, Profile& profile) {
    std::vector<const CallPlace*> ordered;
    for (std::size_t number = 0; number < tallies.size(); ++number) ordered.push_back(&places[number]);
    std::sort(ordered.begin(), ordered.end(),
              [](const auto* a, const auto* b) { return comes_before(*a->site, *b->site); });

    std::optional<CallProfile> costliest;
    std::map<std::string_view, PlaceTally> functions;
    for (const auto* place : ordered) {
        const auto& tally = tallies[place->number];
        if (const auto& requests = tally.requests; requests.count > 0 || requests.polls > 0) {
            profile.requests.push_back({place->site, requests.count, clock.seconds(requests.lifetime),
                                        clock.seconds(requests.longest), clock.seconds(requests.blocked),
                                        clock.seconds(requests.overlapped), requests.polls});
        }
        // Bytes can arrive in the window for a call that was made before it.
        if (tally.calls == 0 && tally.sent + tally.received == 0) continue;
        if (place->family == Family::region) profile.regions.push_back(row_of(clock, *place, tally, false));
        if (place->family == Family::callback)
            profile.callbacks.push_back(row_of(clock, *place, tally, true));
        if (!place->is_mpi()) continue;
        const auto& row = profile.call_sites.emplace_back(row_of(clock, *place, tally, true));
        functions.try_emplace(place->site->call, PlaceTally{place, {}}).first->second.tally.merge(tally);
        if (!place->bounds_run() && (!costliest || row.total > costliest->total)) costliest = row;
    }
    for (const auto& entry : functions)
        profile.functions.push_back(row_of(clock, *entry.second.place, entry.second.tally, false));

    for (auto* table : {&profile.functions, &profile.call_sites, &profile.callbacks, &profile.regions})
        std::stable_sort(table->begin(), table->end(),
                         [](const auto& a, const auto& b) { return a.total > b.total; });
    std::stable_sort(profile.requests.begin(), profile.requests.end(),
                     [](const auto& a, const auto& b) { return a.blocked > b.blocked; });
    return costliest;
}

void add_efficiency(Profile& profile) {
    double run = 0;
    double mpi = 0;
    double most_useful = 0;
    for (const auto& rank : profile.ranks) {
        run += rank.run;
        mpi += rank.mpi;
        most_useful = std::max(most_useful, rank.useful());
        profile.run_time = std::max(profile.run_time, rank.run);
    }
    if (run <= 0) return;
    const auto mean_useful = (run - mpi) / static_cast<double>(profile.ranks.size());
    profile.mpi_share = mpi / run;
    profile.efficiency = {most_useful > 0 ? std::min(mean_useful / most_useful, 1.0) : 1,
                          most_useful / profile.run_time, mean_useful / profile.run_time};
}

/// Collects sentences that hold for some ranks; "{}" stands for those.
class Caveats {
public:
    void add(Rank rank, const Process& process, const RankTally& part, bool foreign) {
        if (!part.has_events && process.timeline_gaps.empty()) {
            ranks_["The trace has no calls of {}."].add(rank);
        } else if (!process.whole() && !foreign) {
            ranks_["The trace of {} ends early."].add(rank);
        }
        if (!process.timeline_gaps.empty()) {
            ranks_["The timeline of {} leaves calls out (" + std::string(process.timeline_gaps) +
                   "); their time counts as computation."]
                .add(rank);
        }
        if (part.other_threads_call_mpi) {
            ranks_
                ["Several threads of {} call MPI. The tables have all of them; MPI's share and the "
                 "efficiencies are the main thread's."]
                    .add(rank);
        }
    }

    void finish(Profile& profile) const {
        for (const auto& [sentence, ranks] : ranks_)
            profile.caveats.push_back(std::string(sentence).replace(sentence.find("{}"), 2, ranks.text()));
        if (profile.run_time <= 0 && !profile.ranks.empty() && (profile.scope.from > 0 || profile.scope.to))
            profile.caveats.emplace_back("The time window is outside the run.");
        if (profile.block > 1) {
            profile.caveats.push_back(
                fmt::format("Traffic is summed in blocks of {} ranks, since more than {} pairs of "
                            "ranks exchanged messages.",
                            profile.block, JobTraffic::most_pairs));
        }
    }

private:
    std::map<std::string, RankSet> ranks_;
};

}  // namespace

Profile profile_of(const Archive& archive, StackTable& stacks, const Scope& scope) {
    const auto& definitions = archive.definitions();
    const auto& clock = definitions.clock;
    Places places(definitions, stacks, scope.depth);
    Spool spool;
    const Profiling profiling{archive, places, spool, window_of(clock, scope), ranks_in(archive, scope)};

    Profile profile;
    profile.job = archive.description();
    profile.size = archive.ranks();
    profile.foreign = archive.foreign();
    profile.scope = scope;

    std::vector<CallTally> tallies;
    std::vector<RankEndpoints> endpoints;
    JobTraffic traffic;
    Caveats caveats;
    const auto merge = [&](Rank rank, RankTally part) {
        const auto& process = definitions.ranks[rank];
        endpoints.push_back({std::move(part.endpoints), !part.has_events, !process.timeline_gaps.empty(),
                             part.unresolved > 0 || archive.foreign()});
        traffic.add(rank, part.traffic);
        if (!profiling.in_scope[rank]) return;
        caveats.add(rank, process, part, archive.foreign());
        if (part.has_events)
            profile.ranks.push_back({rank, clock.seconds(part.run), clock.seconds(part.mpi), 0, 0});
        for (const auto& [place, tally] : part.tallies) {
            if (place->number >= tallies.size()) tallies.resize(std::size_t{place->number} + 1);
            tallies[place->number].merge(tally);
        }
    };
    SharedRanks shared(archive, Task::tallies, terms_of(profiling));
    map_ranks(
        archive.ranks(), "profiling",
        [&](Rank rank) { return shared.is_own(rank) ? profile_rank(profiling, rank) : RankTally(); },
        [&](Rank rank, RankTally own) {
            merge(rank, shared.is_own(rank) ? std::move(own) : receive_tally(profiling, shared, rank));
        });

    const auto costliest = add_tables(clock, places.all(), tallies, profile);
    add_efficiency(profile);
    std::move(traffic).finish(profile);
    caveats.finish(profile);
    find_waits(profiling, endpoints, profile);
    profile.highlights = highlights_of(profile, costliest ? &*costliest : nullptr);
    return profile;
}

}  // namespace mpitrace::analyzer
