#include "profile/causes/stalls.hpp"

#include <fmt/core.h>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

/// The last of a rank's items that ends by that time; null if there is none. They are in that order.
template <class Item>
const Item* last_ended(const std::vector<Item>& items, Rank rank, Ticks time) {
    const auto next = std::ranges::upper_bound(
        items, std::pair(rank, time), {}, [](const Item& item) { return std::pair(item.rank, item.to); });
    return next != items.begin() && next[-1].rank == rank ? &next[-1] : nullptr;
}

template <class Item>
std::vector<Item> by_rank_and_end(std::vector<Item> items) {
    std::ranges::sort(items, {}, [](const Item& item) { return std::pair(item.rank, item.to); });
    return items;
}

// A rank that has no core cannot take a message either.
void drop_what_preemption_explains(const Definitions& definitions, std::vector<Stall>& stalls) {
    std::map<Rank, Ticks> totals;
    for (const auto& stall : stalls) totals[stall.transfer.rank] += stall.absence.length();
    std::erase_if(stalls, [&](const Stall& stall) {
        const auto rank = stall.transfer.rank;
        return definitions.clock.seconds(totals[rank]) <=
               1e-9 * static_cast<double>(definitions.ranks[rank].preempted_ns);
    });
}

}  // namespace

void StallFinder::add(const Clock& clock, const replay::Message& message) {
    constexpr double bytes_per_second = 1e9;
    const auto bytes = message.send.bytes;
    if (!may_stall(bytes) || bytes == unknown_length || message.send.rank == message.receive.rank) return;
    const auto moving = static_cast<Ticks>(static_cast<double>(bytes) / bytes_per_second *
                                           static_cast<double>(clock.ticks_per_second));
    for (const auto& [blocked, other] :
         {std::pair(&message.send, &message.receive), std::pair(&message.receive, &message.send)}) {
        const auto& call = blocked->completion;
        if (!blocked->completed() || call.awaited == 0 || call.thread != 0 ||
            other->request == replay::no_request)
            continue;
        const auto ready = std::max({call.from, blocked->start, other->start});
        const auto deadline = other->completed() ? std::min(call.to, other->completion.to) : call.to;
        if (deadline > ready + moving + shortest_stall(clock))
            transfers_.add({call, ready, deadline, moving, bytes, other->call, blocked->rank, other->rank});
    }
}

// The trace does not show when bytes move. The sign of a stall is a call that has lasted far longer than its
// message needs, and that ends soon after the other side comes back into MPI.
std::vector<Stall> StallFinder::find(const Definitions& definitions, const Absences& all_absences,
                                     const LongWaits& other_waits) const {
    if (transfers_.kept().empty() || all_absences.kept().empty()) return {};
    const auto waits = by_rank_and_end(other_waits.kept());
    const auto absences = by_rank_and_end(all_absences.kept());
    std::vector<Stall> stalls;
    for (const auto& transfer : transfers_.kept()) {
        const auto* absence = last_ended(absences, transfer.other, transfer.deadline);
        if (absence == nullptr) continue;
        const auto* earlier = last_ended(waits, transfer.rank, transfer.call.to);
        const auto from = std::max({transfer.ready, absence->from, earlier != nullptr ? earlier->to : 0});
        const auto afterwards = transfer.call.to - absence->to;
        if (absence->to > from + std::max(transfer.moving + shortest_stall(definitions.clock), afterwards))
            stalls.push_back({transfer, {from, absence->to, absence->id, absence->rank}});
    }
    // A call waits once, for the last to come back.
    std::ranges::sort(stalls, {}, [](const Stall& stall) {
        const auto& transfer = stall.transfer;
        return std::tuple(transfer.rank, transfer.call.to, ~stall.absence.to, stall.absence.from,
                          transfer.other, transfer.starter.key(), transfer.bytes);
    });
    const auto key = [](const Stall& stall) {
        return std::pair(stall.transfer.rank, stall.transfer.call.to);
    };
    const auto same = [&](const Stall& one, const Stall& other) { return key(one) == key(other); };
    stalls.erase(std::unique(stalls.begin(), stalls.end(), same), stalls.end());
    drop_what_preemption_explains(definitions, stalls);
    return stalls;
}

std::uint32_t StallGroups::add(const Stall& stall) {
    const std::array sites = {
        places_.site_of(stall.transfer.starter), places_.site_of(stall.transfer.call.id),
        places_.site_of(stall.absence.id.after), places_.site_of(stall.absence.id.before)};
    const auto [entry, fresh] = numbers_.try_emplace(sites, static_cast<std::uint32_t>(groups_.size() + 1));
    if (fresh) groups_.push_back({sites[0], sites[1], sites[2], sites[3], stall});
    auto& group = groups_[entry->second - 1];
    if (stall.absence.length() > group.longest.absence.length()) group.longest = stall;
    group.absent.add(stall.absence.rank);
    ++group.count;
    group.bytes += stall.transfer.bytes;
    group.total += stall.absence.length();
    return entry->second;
}

void StallGroups::add_to(Profile& profile, const Clock& clock,
                         const std::map<std::uint32_t, Ticks>& gains) const {
    for (std::uint32_t number = 1; number <= groups_.size(); ++number) {
        const auto& group = groups_[number - 1];
        const auto& [transfer, absence] = group.longest;
        const auto gain = gains.find(number);
        profile.hindrances.push_back(
            {.kind = HindranceKind::stalled_transfer,
             .rank = absence.rank,
             .site = group.starter,
             .count = group.count,
             .bytes = group.bytes,
             .gain = gain != gains.end() ? clock.seconds(gain->second) : 0,
             .text = fmt::format(
                 "{} of {} stood still for {} and held up {}, because {} stayed outside MPI until {}",
                 counted(group.count, "transfer"), mention(group.starter),
                 seconds_text(clock.seconds(group.total)), mention(group.blocked), group.absent.text(),
                 mention(group.before)),
             .fix = "this MPI moves a long message only while both sides are inside it: call MPI_Test on the "
                    "request now and then during that work, or turn on the MPI's progress thread",
             .example = RankSpan{transfer.rank, absence.from, absence.to}});
    }
}

}  // namespace mpitrace::analyzer
