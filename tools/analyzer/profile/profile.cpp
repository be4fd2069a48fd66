#include "profile/profile.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "profile/causes.hpp"
#include "profile/causes/shared_cores.hpp"
#include "profile/highlights.hpp"
#include "replay/replay.hpp"
#include "text/numbers.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

replay::Period period_of(const Clock& clock, const Scope& scope) {
    const auto ticks = [&](double seconds) {
        const auto since = std::round(seconds * static_cast<double>(clock.ticks_per_second));
        return since < static_cast<double>(UINT64_MAX - clock.start) / 2
                   ? clock.start + static_cast<Ticks>(since)
                   : UINT64_MAX;
    };
    const auto from = scope.from > 0 ? ticks(scope.from) : 0;
    return {from, scope.to ? std::max(from, ticks(*scope.to)) : UINT64_MAX};
}

std::vector<char> ranks_in(const Archive& archive, const Scope& scope) {
    std::vector<char> chosen(archive.ranks(), scope.ranks.empty() ? 1 : 0);
    for (const auto rank : scope.ranks) {
        if (rank >= archive.ranks()) {
            throw trace::Error(fmt::format("{} has no rank {}: it has {}", archive.description().name, rank,
                                           counted(archive.ranks(), "rank")));
        }
        chosen[rank] = 1;
    }
    return chosen;
}

/// The calls at one place.
struct Row {
    CallSite site;
    Region function;
    CallTotals totals{};
};

std::vector<Row> rows_of(const JobTotals& job, Places& places) {
    std::map<std::pair<const CallStack*, Family>, Row> by_place;
    for (const auto& entry : job.calls) {
        const auto& [call, totals] = entry.second;
        const Row row{places.site_of(call), places.function_of(call)};
        by_place.try_emplace({row.site.get(), row.function.family}, row).first->second.totals.merge(totals);
    }
    std::vector<Row> rows;
    for (auto& entry : by_place) rows.push_back(std::move(entry.second));
    std::ranges::stable_sort(rows, [](const Row& a, const Row& b) { return comes_before(*a.site, *b.site); });
    return rows;
}

CallProfile profile_of(const Clock& clock, const Row& row, bool with_site) {
    const auto& totals = row.totals;
    const auto percentile = [&](unsigned percent) {
        return clock.seconds(totals.durations.percentile(percent));
    };
    return {row.site->call, with_site ? row.site : nullptr,
            totals.calls,   clock.seconds(totals.total),
            percentile(50), percentile(90),
            percentile(99), clock.seconds(totals.durations.longest()),
            totals.sent,    totals.received,
            totals.moved,   clock.seconds(totals.in_mpi)};
}

/// Returns the site that took longest, of those that are not the start-up or the shut-down.
std::optional<CallProfile> add_tables(const Clock& clock, const std::vector<Row>& rows, Profile& profile) {
    std::optional<CallProfile> costliest;
    std::map<std::string_view, Row> functions;
    for (const auto& row : rows) {
        const auto& [site, function, totals] = row;
        if (const auto& requests = totals.requests; requests.count > 0 || requests.polls > 0) {
            const auto stalled = std::min(requests.stalled, requests.overlapped);
            profile.requests.push_back({site, requests.count, clock.seconds(requests.lifetime),
                                        clock.seconds(requests.longest), clock.seconds(requests.blocked),
                                        clock.seconds(requests.overlapped - stalled), clock.seconds(stalled),
                                        requests.polls});
        }
        // Bytes can arrive in the window for a call that was made before it.
        if (totals.calls == 0 && totals.sent + totals.received == 0) continue;
        if (function.family == Family::region) profile.regions.push_back(profile_of(clock, row, false));
        if (function.family == Family::callback) profile.callbacks.push_back(profile_of(clock, row, true));
        if (!function.is_mpi()) continue;
        const auto& added = profile.call_sites.emplace_back(profile_of(clock, row, true));
        functions.try_emplace(site->call, Row{site, function}).first->second.totals.merge(totals);
        const bool bounds_run = function.is(trait::starts_mpi | trait::ends_mpi | trait::ends_session);
        if (!bounds_run && (!costliest || added.total > costliest->total)) costliest = added;
    }
    for (const auto& entry : functions) profile.functions.push_back(profile_of(clock, entry.second, false));

    for (auto* table : {&profile.functions, &profile.call_sites, &profile.callbacks, &profile.regions})
        std::ranges::stable_sort(*table, std::greater(), &CallProfile::total);
    std::ranges::stable_sort(profile.requests, std::greater(), &RequestProfile::blocked);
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

// A rank's time on the ideal network is its own work and what it waits there.
void split_communication(const Clock& clock, const std::vector<Ticks>& ideal_waits, Profile& profile) {
    double ideal = 0;
    for (const auto& rank : profile.ranks)
        ideal = std::max(ideal, rank.useful() + clock.seconds(ideal_waits[rank.rank]));
    if (profile.run_time <= 0) return;
    ideal = std::min(ideal, profile.run_time);
    const auto transfer = ideal / profile.run_time;
    profile.efficiency.split = {
        {ideal > 0 ? std::min(profile.efficiency.communication / transfer, 1.0) : 1, transfer, ideal}};
}

/// Makes waits of the stalls, which only the whole replay shows.
StallGroups add_stalls(const Definitions& definitions, const Profiling& profiling, Profiler::Result& result,
                       Places& places) {
    StallGroups groups(places);
    for (const auto& stall : result.stalls.find(definitions, result.totals.absences, result.long_waits)) {
        const auto& [transfer, absence] = stall;
        result.long_waits.add({absence.from, absence.to, transfer.rank, absence.rank, groups.add(stall)});
        if (profiling.in_scope[transfer.rank] != 0) {
            result.waits.add({WaitKind::stalled_transfer,
                              transfer.rank,
                              transfer.call,
                              absence.from,
                              {absence.to, absence.rank, 0, absence.id.before}},
                             absence.length());
        }
        if (profiling.in_scope[absence.rank] == 0) continue;
        const auto maker = result.totals.makers.find({absence.rank, transfer.starter.key()});
        const auto row = result.totals.calls.find(
            (maker != result.totals.makers.end() ? maker->second : transfer.starter).key());
        if (row != result.totals.calls.end()) row->second.second.requests.stalled += absence.length();
    }
    return groups;
}

/// Sentences that hold for some ranks; "{}" stands for those.
std::vector<std::string> caveats_of(const RankTotals& part, const Process& process, bool foreign) {
    std::vector<std::string> sentences;
    const std::string gaps(process.timeline_gaps);
    if (!part.has_events && gaps.empty()) {
        sentences.emplace_back("The trace has no calls of {}.");
    } else if (!process.whole() && !foreign) {
        sentences.emplace_back("The trace of {} ends early.");
    }
    if (part.killed_in_call) {
        sentences.emplace_back(
            "The time at which {} got killed is not known. The unfinished call counts until the last "
            "sign of any rank, and may have lasted far longer.");
    }
    if (part.has_unshown_calls) {
        sentences.push_back(
            "The timeline of {} holds a part of the run (" + gaps +
            "). Run time, functions, call sites, callbacks and regions cover all of it, with rough "
            "percentiles; waits, requests, traffic and sizes cover that part, as do communicators.");
    }
    // Of several reasons, only one can be that calls were summed.
    if (part.has_unshown_calls ? gaps.find(';') != gaps.npos : !gaps.empty())
        sentences.push_back("The timeline of {} leaves calls out (" + gaps +
                            "); their time counts as computation.");
    if (part.other_threads_call_mpi) {
        sentences.emplace_back(
            "Several threads of {} call MPI. The tables have all of them; MPI's share and the "
            "efficiencies are the main thread's.");
    }
    return sentences;
}

void add_caveats_of_job(const Profiler::Result& result, Profile& profile) {
    auto& caveats = profile.caveats;
    if (profile.run_time <= 0 && !profile.ranks.empty() && (profile.scope.from > 0 || profile.scope.to))
        caveats.emplace_back("The time window is outside the run.");
    if (profile.block > 1) {
        caveats.push_back(
            fmt::format("Traffic is summed in blocks of {} ranks, since more than {} pairs of "
                        "ranks exchanged messages.",
                        profile.block, TrafficTotals::most_pairs));
    }
    if (profile.one_sided_block > 1)
        caveats.push_back(
            fmt::format("One-sided traffic is summed in blocks of {} ranks.", profile.one_sided_block));
    if (result.unknown_waits > 0) {
        caveats.push_back(
            fmt::format("Waiting is not known for {} of the sends, receives and collectives: "
                        "the trace lacks what they were matched with.",
                        result.unknown_waits));
    }
    if (result.backwards > 0) {
        caveats.push_back("The ranks' clocks disagree: " + counted(result.backwards, "message") +
                          " seemed to arrive before being sent, so waiting times are rough.");
    }
}

/// After the causes, which bring the stalls.
void add_hindrances(const Definitions& definitions, const Profiler::Result& result,
                    const std::optional<CallProfile>& costliest, Places& places, Profile& profile) {
    result.backlog.add_to(profile, places);
    add_tiny_messages(definitions.clock, result.totals.tiny_messages, places, profile);
    // The kernel's counts are of the whole run.
    if (costliest && profile.scope.from <= 0 && !profile.scope.to)
        add_shared_cores(definitions, costliest->site, profile);
    std::erase_if(profile.hindrances,
                  [&](const Hindrance& row) { return !row.costs(0.01 * profile.run_time); });
    std::ranges::sort(profile.hindrances, [](const Hindrance& a, const Hindrance& b) {
        return std::tie(b.gain, a.kind, b.count, a.text) < std::tie(a.gain, b.kind, a.count, b.text);
    });
}

}  // namespace

Profile profile_of(const Archive& archive, StackTable& stacks, const Scope& scope) {
    const auto& definitions = archive.definitions();
    const auto& clock = definitions.clock;
    const Profiling profiling{period_of(clock, scope), ranks_in(archive, scope)};
    auto result = replay::analyse<Profiler>(archive, profiling);

    Profile profile;
    profile.job = archive.description();
    profile.size = archive.ranks();
    profile.foreign = archive.foreign();
    profile.scope = scope;

    std::map<std::string, RankSet> caveats;
    for (const auto& part : result.totals.ranks) {
        if (profiling.in_scope[part.rank] == 0) continue;
        for (const auto& sentence : caveats_of(part, definitions.ranks[part.rank], archive.foreign()))
            caveats[sentence].add(part.rank);
        if (!part.has_events) continue;
        profile.ranks.push_back({part.rank, clock.seconds(part.run), clock.seconds(part.mpi), 0, 0,
                                 1e-9 * static_cast<double>(definitions.ranks[part.rank].preempted_ns)});
    }
    Places places(definitions, stacks, scope.depth);
    const auto stalls = add_stalls(definitions, profiling, result, places);
    const auto costliest = add_tables(clock, rows_of(result.totals, places), profile);
    add_efficiency(profile);
    // The time in a call that never returned is no transfer.
    const auto is_partial = [&](const RankTotals& part) {
        return part.has_unshown_calls || (!archive.foreign() && !definitions.ranks[part.rank].whole());
    };
    if (std::ranges::none_of(result.totals.ranks, is_partial) && result.unknown_waits == 0)
        split_communication(clock, result.ideal_waits, profile);
    profile.sizes = result.totals.traffic.sizes();
    profile.traffic = result.totals.traffic.pairs();
    profile.block = result.totals.traffic.block();
    profile.one_sided = result.totals.one_sided.pairs();
    profile.one_sided_block = result.totals.one_sided.block();
    result.totals.communicators.finish(definitions, profile);
    result.waits.finish(clock, places, profile);
    for (const auto& [sentence, ranks] : caveats)
        profile.caveats.push_back(std::string(sentence).replace(sentence.find("{}"), 2, ranks.text()));
    add_caveats_of_job(result, profile);
    add_causes(archive, profiling, result, stalls, places, profile);
    add_hindrances(definitions, result, costliest, places, profile);
    profile.highlights = highlights_of(profile, costliest ? &*costliest : nullptr);
    return profile;
}

}  // namespace mpitrace::analyzer
