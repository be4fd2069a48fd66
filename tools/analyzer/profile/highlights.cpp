#include "profile/highlights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "profile/figures/places.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

/// Of the ranks' time together: less than this is not worth a line.
constexpr double notable = 0.02;
/// Where POP draws the line.
constexpr double acceptable_efficiency = 0.8;

std::string waiting_text(const WaitProfile& wait, const SiteLabels& labels) {
    constexpr std::array causes = {"a late sender", "a late receiver", "the last rank",     "a late target",
                                   "a late origin", "a lock",          "a stalled transfer"};
    const auto part = wait.late_rank_total / wait.total;
    return fmt::format("{} waited {} for {}; rank {} caused {} of that, by coming late to {}",
                       labels.text(wait.site), seconds_text(wait.total), causes.at(index_of(wait.kind)),
                       wait.late_rank, part >= 1 ? "all" : fmt::format("{:.0f}%", 100 * part),
                       wait.late_site->call);
}

/// A highlight that says what to change.
struct Advice {
    Highlight highlight;
    double gain = 0;
};

std::string outlook(const Profile& profile, double gain) {
    return fmt::format("without that the job would take about {}, not {}",
                       seconds_text(std::max(profile.run_time - gain, 0.0)), seconds_text(profile.run_time));
}

std::optional<RankSpan> longest_on_path(const Profile& profile, Rank rank) {
    std::optional<RankSpan> longest;
    for (const auto& span : profile.path) {
        if (span.rank == rank && (!longest || span.to - span.from > longest->to - longest->from))
            longest = span;
    }
    return longest;
}

Advice greatest_delay(const Profile& profile) {
    const auto& first = profile.delays.front();
    auto together = first;
    std::uint64_t ranks = 1;
    for (const auto& delay : std::span(profile.delays).subspan(1)) {
        if (delay.after != first.after || delay.before != first.before || delay.seconds < first.seconds / 10)
            continue;
        together.seconds += delay.seconds;
        together.gain += delay.gain;
        ++ranks;
    }
    auto between = fmt::format("between {} and {}", mention(first.after), mention(first.before));
    if (!first.within.empty() && first.within != frame_of(first.before.get()).function)
        between += ", within " + first.within;
    const auto cause = [&](const std::string& text, const Delay& delay, const char* fix) {
        const auto effect = delay.gain < notable * profile.run_time
                                ? "that makes the others wait " + seconds_text(delay.seconds)
                                : outlook(profile, delay.gain);
        return Advice{{fmt::format("{} {}; {}", text, between, effect), first.before, fix,
                       longest_on_path(profile, first.rank)},
                      delay.gain};
    };
    // A rank that is slow throughout is late by no more than it works longer.
    if (first.excess > first.gain / 2 && first.excess > notable * profile.run_time) {
        return cause(
            fmt::format("Rank {} spends {} more than the others", first.rank, seconds_text(first.excess)),
            first, "give that rank less of the work between these two calls, or make that work faster");
    }
    if (ranks == 1) {
        return cause(fmt::format("Rank {} falls behind", first.rank), first,
                     "do what the others wait for before that work, or give them work that does not need it");
    }
    return cause(
        fmt::format("The slowness moves: {} take turns in falling behind", counted(ranks, "rank")), together,
        "no fixed split of the work will help: share it out anew in each step, or let the ranks meet less "
        "often, so that their slow steps even out");
}

/// The greatest first.
std::vector<Advice> causes_of(const Profile& profile, double all) {
    std::vector<Advice> causes;
    double delayed = 0;
    for (const auto& delay : profile.delays)
        delayed += delay.before == profile.delays.front().before ? delay.seconds : 0;
    if (delayed >= notable * all) causes.push_back(greatest_delay(profile));

    std::array<bool, hindrance_names.size()> told{};
    for (const auto& hindrance : profile.hindrances) {
        if (!hindrance.costs(notable * profile.run_time) ||
            std::exchange(told.at(index_of(hindrance.kind)), true))
            continue;
        const bool stall = hindrance.kind == HindranceKind::stalled_transfer;
        causes.push_back({{hindrance.text + (stall ? "; " + outlook(profile, hindrance.gain) : ""),
                           hindrance.site, hindrance.fix, hindrance.example},
                          hindrance.gain});
    }
    std::ranges::stable_sort(causes, std::greater(), &Advice::gain);
    return causes;
}

Highlight imbalance(const Profile& profile) {
    const auto& busiest = *std::ranges::max_element(profile.ranks, {}, &RankProfile::useful);
    const auto late = std::ranges::find(profile.waits, busiest.rank, &WaitProfile::late_rank);
    const bool known = late != profile.waits.end();
    return {fmt::format("The load is uneven: rank {} computes for {}, {:.1f} times the mean{}", busiest.rank,
                        seconds_text(busiest.useful()), 1 / profile.efficiency.load_balance,
                        known ? ", and is most behind at " + late->late_site->call : ""),
            known ? late->late_site : nullptr};
}

}  // namespace

std::vector<Highlight> highlights_of(const Profile& profile, const CallProfile* costliest) {
    double all = 0;
    for (const auto& rank : profile.ranks) all += rank.run;
    if (all <= 0 || costliest == nullptr) return {};
    std::vector<Highlight> lines;
    for (auto& cause : causes_of(profile, all)) lines.push_back(std::move(cause.highlight));
    const bool explained = !lines.empty();
    lines.push_back({fmt::format("MPI takes {:.1f}% of the run; its costliest call site is {}, with {} in {}",
                                 100 * profile.mpi_share, costliest->name, seconds_text(costliest->total),
                                 counted(costliest->calls, "call")),
                     costliest->site});

    // The rank that a call waits for may only have passed a delay on.
    for (std::size_t index = 0; !explained && index < std::min<std::size_t>(profile.waits.size(), 2);
         ++index) {
        const auto& wait = profile.waits[index];
        if (wait.total >= notable * all)
            lines.push_back({waiting_text(wait, labels_of(profile)), wait.late_site});
    }
    const auto& pop = profile.efficiency;
    if (pop.load_balance < acceptable_efficiency && pop.communication - pop.parallel >= notable)
        lines.push_back(imbalance(profile));

    const auto polled = std::ranges::max_element(profile.requests, {}, &RequestProfile::polls);
    const bool polling_costs = std::ranges::any_of(profile.functions, [&](const auto& row) {
        return row.name.starts_with("MPI_Test") && row.total >= notable * all;
    });
    if (polling_costs && polled != profile.requests.end() && polled->polls > 0) {
        lines.push_back({fmt::format("{} went to {} of {}", counted(polled->polls, "vain test"),
                                     counted(polled->count, "request"), polled->site->call),
                         polled->site});
    }
    if (!profile.callbacks.empty() && profile.callbacks.front().total >= notable * all) {
        const auto& callback = profile.callbacks.front();
        lines.push_back({fmt::format("Your {} takes {} in {}", callback.name, seconds_text(callback.total),
                                     counted(callback.calls, "call")),
                         callback.site});
    }
    return lines;
}

}  // namespace mpitrace::analyzer
