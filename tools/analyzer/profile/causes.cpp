#include "profile/causes.hpp"

#include <fmt/core.h>

#include <map>

#include "profile/causes/weighing.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

/// Of the run time: less waiting than this, on all ranks together, is not worth reading them again.
constexpr double negligible = 0.001;

using Bounds = std::pair<CallSite, CallSite>;

bool precedes(const Bounds& a, const Bounds& b) {
    return a.first != b.first ? comes_before(*a.first, *b.first)
                              : a.second != b.second && comes_before(*a.second, *b.second);
}

class Causes {
public:
    Causes(const Clock& clock, const Profiling& profiling, Places& places, Profile& profile)
        : clock_(clock), in_scope_(profiling.in_scope), places_(places), profile_(profile) {}

    void add_stretches(const std::vector<StretchTime>& times, const std::vector<StretchTime>& on_path) {
        for (const auto& time : times) {
            auto& longest = longest_[{places_.site_of(time.id.after), places_.site_of(time.id.before)}];
            if (std::pair(time.ticks, time.id.key()) > std::pair(longest.ticks, longest.id.key()))
                longest = time;
        }
        const auto critical = by_place(on_path);
        for (const auto& [bounds, ranks] : by_place(times)) {
            StretchProfile row{bounds.first, bounds.second, within(bounds)};
            std::int64_t total = 0;
            for (const auto& [rank, ticks] : ranks) {
                after_[bounds.first][rank] += ticks;
                if (in_scope_[rank] == 0) continue;
                total += ticks;
                row.least = row.ranks++ == 0 ? seconds(ticks) : std::min(row.least, seconds(ticks));
                if (seconds(ticks) > row.most)
                    std::tie(row.most, row.most_rank) = std::pair(seconds(ticks), rank);
            }
            row.total = seconds(total);
            if (const auto found = critical.find(bounds); found != critical.end())
                row.critical = seconds(sum_of(found->second));
            if (row.ranks > 0) profile_.stretches.push_back(row);
        }
        std::sort(profile_.stretches.begin(), profile_.stretches.end(), [](const auto& a, const auto& b) {
            return a.total != b.total ? a.total > b.total
                                      : precedes({a.after, a.before}, {b.after, b.before});
        });
    }

    /// After the stretches. `gains` and `caused` are by rank.
    void add_delays(const WeighedStretches& weighed, const std::vector<double>& caused,
                    const std::vector<double>& gains) {
        // Ranks often leave the same work by different calls, so stretches are compared by where they begin.
        std::map<std::pair<Rank, CallSite>, std::int64_t> behind;
        std::map<std::pair<Rank, CallSite>, std::int64_t> ahead;
        for (const auto& time : weighed.behind)
            behind[{time.rank, places_.site_of(time.id.after)}] += time.ticks;
        for (const auto& time : weighed.ahead)
            ahead[{time.rank, places_.site_of(time.id.after)}] += time.ticks;
        std::vector<std::int64_t> excess_of(caused.size());
        for (const auto& [key, ticks] : behind)
            excess_of[key.first] += std::max<std::int64_t>(ticks - ahead[key], 0);

        for (const auto& [bounds, ranks] : by_place(weighed.behind)) {
            const auto& totals = after_[bounds.first];
            const auto all = sum_of(totals);
            for (const auto& [rank, ticks] : ranks) {
                const std::pair key(rank, bounds.first);
                if (ticks <= 0 || behind[key] <= ahead[key]) continue;
                const auto excess = seconds(behind[key] - ahead[key]) *
                                    (static_cast<double>(ticks) / static_cast<double>(behind[key]));
                // What the stretches do not explain was spent inside MPI.
                const auto share = excess / std::max(seconds(excess_of[rank]), caused[rank]);
                const auto own = totals.contains(rank) ? totals.at(rank) : 0;
                const auto others =
                    seconds(all - own) / static_cast<double>(std::max<std::size_t>(totals.size(), 2) - 1);
                profile_.delays.push_back({rank, bounds.first, bounds.second, within(bounds),
                                           share * caused[rank], share * std::min(gains[rank], caused[rank]),
                                           seconds(own) - others});
            }
        }
        std::sort(profile_.delays.begin(), profile_.delays.end(), [](const auto& a, const auto& b) {
            if (a.seconds != b.seconds) return a.seconds > b.seconds;
            return a.rank != b.rank ? a.rank < b.rank : precedes({a.after, a.before}, {b.after, b.before});
        });
    }

private:
    using ByRank = std::map<Rank, std::int64_t>;

    [[nodiscard]] double seconds(std::int64_t ticks) const {
        return clock_.seconds(static_cast<Ticks>(ticks));
    }
    /// A row can stand for several stacks, and is named after that with the most time.
    std::string within(const Bounds& bounds) {
        const auto& id = longest_[bounds].id;
        return id.region != RegionId::none ? std::string(places_.function_of({id.region}).name)
                                           : places_.function_around(id.after, id.before);
    }
    static std::int64_t sum_of(const ByRank& ranks) {
        std::int64_t sum = 0;
        for (const auto& entry : ranks) sum += entry.second;
        return sum;
    }
    std::map<Bounds, ByRank> by_place(const std::vector<StretchTime>& times) {
        std::map<Bounds, ByRank> sums;
        for (const auto& time : times)
            sums[{places_.site_of(time.id.after), places_.site_of(time.id.before)}][time.rank] += time.ticks;
        return sums;
    }

    const Clock& clock_;
    const std::vector<char>& in_scope_;
    Places& places_;
    Profile& profile_;
    std::map<CallSite, ByRank> after_;  ///< The time in all stretches that begin at a site.
    std::map<Bounds, StretchTime> longest_;
};

/// Without its delays a rank would free the time in which it alone kept the path busy, but the job cannot end
/// before the other ranks have done their own work.
std::vector<double> gains_of(const Clock& clock, const std::vector<RankChains>& chains,
                             const std::vector<RankTotals>& ranks, Ticks path) {
    std::array<std::pair<Ticks, Rank>, 2> busiest{};
    for (const auto& rank : ranks) {
        busiest[1] = std::max(busiest[1], {rank.run - rank.mpi, rank.rank});
        if (busiest[1] > busiest[0]) std::swap(busiest[0], busiest[1]);
    }
    std::vector<double> gains;
    for (Rank rank = 0; rank < chains.size(); ++rank) {
        const auto others = busiest.at(busiest[0].second == rank ? 1 : 0).first;
        gains.push_back(clock.seconds(std::min(chains[rank].sole, path - std::min(path, others))));
    }
    return gains;
}

/// The same for the stalls, by their groups.
std::map<std::uint32_t, Ticks> gains_of_stalls(const std::vector<RankChains>& chains,
                                               const std::vector<RankTotals>& ranks, Ticks path) {
    Ticks busiest = 0;
    for (const auto& rank : ranks) busiest = std::max(busiest, rank.run - rank.mpi);
    std::map<std::uint32_t, Ticks> gains;
    for (const auto& rank : chains) {
        for (const auto& [group, ticks] : rank.stalled)
            gains[group] = std::min(gains[group] + ticks, path - std::min(path, busiest));
    }
    return gains;
}

}  // namespace

void add_causes(const Archive& archive, const Profiling& profiling, const Profiler::Result& found,
                const StallGroups& stalls, Places& places, Profile& profile) {
    if (std::ranges::any_of(found.totals.ranks, &RankTotals::has_unshown_calls)) {
        profile.caveats.emplace_back(
            "Delays, the critical path and stretches need the timeline of the whole run.");
        return;
    }
    const auto& clock = archive.definitions().clock;
    const auto& waits = found.long_waits;
    const bool traced = clock.seconds(waits.total()) > negligible * profile.run_time;
    std::vector<Span> runs(archive.ranks());
    for (const auto& rank : found.totals.ranks) runs[rank.rank] = {rank.begin, rank.begin + rank.run};
    auto chains = trace_waits(traced ? waits.kept() : std::vector<LongWait>(), runs, profiling.in_scope);

    Ticks path = 0;
    std::vector<double> caused;
    for (Rank rank = 0; rank < chains.size(); ++rank) {
        Ticks on_path = 0;
        for (const auto& span : chains[rank].on_path) {
            on_path += span.to - span.from;
            profile.path.push_back({rank, span.from, span.to});
        }
        if (on_path > 0) profile.critical_path.push_back({rank, clock.seconds(on_path)});
        path += on_path;
        caused.push_back(chains[rank].caused / static_cast<double>(clock.ticks_per_second));
    }
    std::ranges::stable_sort(profile.critical_path, std::greater(), &PathShare::seconds);
    std::ranges::sort(profile.path, {}, &RankSpan::from);
    const auto gains = gains_of(clock, chains, found.totals.ranks, path);
    stalls.add_to(profile, clock, gains_of_stalls(chains, found.totals.ranks, path));

    WeighedStretches weighed;
    if (traced) {
        weighed = weigh_stretches(archive, profiling.period, std::move(chains));
    } else {
        const auto& times = found.totals.stretches;
        std::copy_if(times.begin(), times.end(), std::back_inserter(weighed.on_path),
                     [&](const StretchTime& time) { return !chains[time.rank].on_path.empty(); });
    }
    Causes causes(clock, profiling, places, profile);
    causes.add_stretches(found.totals.stretches, weighed.on_path);
    causes.add_delays(weighed, caused, gains);

    Ticks kept = 0;
    for (const auto& wait : waits.kept()) kept += wait.length();
    if (traced && kept < waits.total() - waits.total() / 100) {
        profile.caveats.push_back(
            fmt::format("The delays and the critical path leave out waits under {}, which are {:.0f}% of the "
                        "waiting; --from and --to can narrow the run.",
                        seconds_text(clock.seconds(waits.shortest())),
                        100 - 100 * clock.seconds(kept) / clock.seconds(waits.total())));
    }
}

}  // namespace mpitrace::analyzer
