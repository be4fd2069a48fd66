#include "profile/causes/backlog.hpp"

#include <fmt/core.h>

#include <bit>
#include <map>

#include "text/numbers.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

struct Backlog::Peak {
    Change all;
    CallSite site;  ///< That which sent the most of them.

    /// 1 where a backlog begins to matter: each receive searches it, and it takes memory.
    [[nodiscard]] double weight() const {
        return std::max(static_cast<double>(all.messages) / 1000,
                        static_cast<double>(all.bytes) / (64U << 20U));
    }
};

Backlog::Backlog(const Definitions& definitions, replay::Period period) {
    const auto& clock = definitions.clock;
    const auto end =
        clock.start + std::min(clock.length, UINT64_MAX / 2 - std::min(clock.start, UINT64_MAX / 2));
    period_ = {period.clip(clock.start), period.clip(end)};
    const auto moments =
        std::clamp<std::size_t>((1U << 18U) / std::max<std::size_t>(definitions.ranks.size(), 1), 16, 4096);
    spacing_ = static_cast<unsigned>(std::bit_width((period_.to - period_.from) / moments));
}

std::uint32_t Backlog::moment_of(Ticks time) const {
    return static_cast<std::uint32_t>((period_.clip(time) - period_.from + (Ticks{1} << spacing_) - 1) >>
                                      spacing_);
}

void Backlog::add(const replay::Message& message) {
    const auto& [send, receive, certainty] = message;
    const auto first = moment_of(send.start);
    const auto end = moment_of(receive.start);
    if (first >= end) return;
    // Of a send that has not ended, MPI may hold no more than the envelope.
    const bool held = send.completed() && send.completion.to <= receive.start && send.bytes != unknown_length;
    const auto bytes = held ? static_cast<std::int64_t>(send.bytes & UINT32_MAX) : 0;
    add({receive.rank, first, send.call, 1, bytes});
    add({receive.rank, end, send.call, -1, -bytes});
}

void Backlog::add(const Change& change) {
    auto& sum = changes_[trace::mix(change.send.key(), change.receiver, change.moment)];
    sum = {change.receiver, change.moment, change.send, sum.messages + change.messages,
           sum.bytes + change.bytes};
}

void Backlog::merge(const Backlog& other) {
    other.changes_.for_each([&](const Change& change) { add(change); });
}

Backlog::Peak Backlog::peak_of(std::span<const Change> of_receiver, Places& places) {
    Peak peak;
    Peak now;
    for (const auto& change : of_receiver) {
        now.all = {change.receiver,
                   change.moment,
                   {},
                   now.all.messages + change.messages,
                   now.all.bytes + change.bytes};
        const bool moment_ends = &change == &of_receiver.back() || (&change)[1].moment != change.moment;
        if (moment_ends && now.weight() > peak.weight()) peak = now;
    }
    if (peak.weight() < 1) return peak;
    std::map<CallSite, std::int64_t> by_site;
    for (const auto& change : of_receiver) {
        if (change.moment <= peak.all.moment) by_site[places.site_of(change.send)] += change.messages;
    }
    peak.site = std::ranges::max_element(by_site, [](const auto& a, const auto& b) {
                    return a.second != b.second ? a.second < b.second : comes_before(*b.first, *a.first);
                })->first;
    return peak;
}

void Backlog::add_to(Profile& profile, Places& places) const {
    std::vector<Change> changes;
    changes_.for_each([&](const Change& change) { changes.push_back(change); });
    std::ranges::sort(changes, {},
                      [](const Change& change) { return std::pair(change.receiver, change.moment); });
    std::map<CallSite, std::pair<Peak, RankSet>> by_site;
    for (auto first = changes.begin(); first != changes.end();) {
        const auto end =
            std::find_if(first, changes.end(), [&](auto& next) { return next.receiver != first->receiver; });
        if (const auto peak = peak_of({std::exchange(first, end), end}, places); peak.site) {
            auto& [worst, receivers] = by_site[peak.site];
            if (peak.weight() > worst.weight()) worst = peak;
            receivers.add(peak.all.receiver);
        }
    }
    for (const auto& [site, found] : by_site) {
        const auto& [receiver, moment, send, messages, bytes] = found.first.all;
        const auto time = period_.from + (Ticks{moment} << spacing_);
        const auto others = found.second.size() - 1;
        profile.hindrances.push_back(
            {.kind = HindranceKind::backlog,
             .rank = receiver,
             .site = site,
             .count = static_cast<std::uint64_t>(messages),
             .bytes = static_cast<std::uint64_t>(bytes),
             .text = fmt::format(
                 "Messages piled up at rank {}{} before their receives were posted: {} with {} at "
                 "the peak, most of them from {}",
                 receiver, others > 0 ? " and " + counted(others, "other") : "", messages,
                 bytes_text(static_cast<std::uint64_t>(bytes)), mention(site)),
             .fix = "MPI keeps them all in memory, and receives have to search them: post the receives "
                    "first, or hold the sender back, such as by making every hundredth send an MPI_Ssend",
             .example = RankSpan{receiver, time, time + (Ticks{1} << spacing_)}});
    }
}

}  // namespace mpitrace::analyzer
