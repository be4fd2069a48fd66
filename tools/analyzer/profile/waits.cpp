#include "profile/waits.hpp"

#include <map>

#include "trace/hash.hpp"

namespace mpitrace::analyzer {

std::string_view name_of(WaitKind kind) {
    constexpr std::array names = {"late-sender",   "late-receiver", "collective",      "late-post",
                                  "late-complete", "lock",          "stalled-transfer"};
    return names.at(index_of(kind));
}

WaitTotals::OfRank& WaitTotals::of(Rank rank) {
    if (rank >= ranks_.size()) ranks_.resize(std::size_t{rank} + 1);
    return ranks_[rank];
}

void WaitTotals::add_to(Row& sum, const Row& row) {
    if (sum.count == 0) return void(sum = row);
    sum.count += row.count;
    sum.total += row.total;
    if (std::pair(row.longest, sum.longest_by) > std::pair(sum.longest, row.longest_by)) {
        sum.longest = row.longest;
        sum.longest_by = row.longest_by;
    }
}

void WaitTotals::add(const Share& share) {
    // Past this, a rank that is new to a row competes only with the row's longest wait.
    constexpr std::size_t most = 1U << 20U;
    const auto key = trace::mix(share.row, share.rank);
    if (auto* known = shares_.size() < most ? &shares_[key] : shares_.find(key))
        *known = {share.row, share.rank, known->total + share.total};
}

void WaitTotals::add(const replay::Wait& wait, Ticks length) {
    of(wait.rank).waited += length;
    of(wait.late.rank).caused += length;
    const auto key = trace::mix(index_of(wait.kind), wait.call.id.key(), wait.late.call.key());
    add_to(rows_[key], {key, wait.kind, wait.call.id, wait.late.call, 1, length, length, wait.late.rank});
    add({key, wait.late.rank, length});
}

void WaitTotals::merge(const WaitTotals& other) {
    other.rows_.for_each([&](const Row& row) { add_to(rows_[row.key], row); });
    other.shares_.for_each([&](const Share& share) { add(share); });
    for (Rank rank = 0; rank < other.ranks_.size(); ++rank) {
        of(rank).waited += other.ranks_[rank].waited;
        of(rank).caused += other.ranks_[rank].caused;
    }
}

void WaitTotals::finish(const Clock& clock, Places& places, Profile& profile) {
    struct Sum {
        Row row;
        std::map<Rank, Ticks> by_rank;
    };
    std::map<std::tuple<WaitKind, CallSite, CallSite>, Sum> sums;
    const auto sum_of = [&](const Row& row) -> Sum& {
        return sums[{row.kind, places.site_of(row.call), places.site_of(row.late_call)}];
    };
    rows_.for_each([&](const Row& row) { add_to(sum_of(row).row, row); });
    shares_.for_each(
        [&](const Share& share) { sum_of(*rows_.find(share.row)).by_rank[share.rank] += share.total; });

    for (auto& [key, sum] : sums) {
        const auto& row = sum.row;
        sum.by_rank.try_emplace(row.longest_by, row.longest);
        const auto late = std::ranges::max_element(sum.by_rank, {}, [](const auto& of) { return of.second; });
        profile.waits.push_back({row.kind, std::get<1>(key), std::get<2>(key), row.count,
                                 clock.seconds(row.total), clock.seconds(row.longest), late->first,
                                 clock.seconds(late->second)});
    }
    std::sort(profile.waits.begin(), profile.waits.end(), [](const WaitProfile& a, const WaitProfile& b) {
        if (a.total != b.total) return a.total > b.total;
        if (a.site != b.site) return comes_before(*a.site, *b.site);
        return a.late_site != b.late_site ? comes_before(*a.late_site, *b.late_site) : a.kind < b.kind;
    });
    for (auto& rank : profile.ranks) {
        rank.waiting = clock.seconds(of(rank.rank).waited);
        rank.caused = clock.seconds(of(rank.rank).caused);
    }
}

}  // namespace mpitrace::analyzer
