#include "profile/waits.hpp"

namespace mpitrace::analyzer {
namespace {

/// Of rows times ranks. Past it, a rank that is new to a row competes with its single waits only.
constexpr std::size_t most_late_ranks = 1U << 20U;

}  // namespace

std::string_view name_of(WaitKind kind) {
    constexpr std::array<std::string_view, 3> names = {"late-sender", "late-receiver", "collective"};
    return names.at(index_of(kind));
}

void WaitTotals::add(Rank rank, const Endpoint& endpoint, const Arrival& needed) {
    if (endpoint.blocked_to <= endpoint.blocked_from || !profiling_.in_scope[rank]) return;
    auto late = needed;
    // A call that returned before the other rank came has not waited for it, unless it must have: then the
    // clocks differ.
    if (late.time >= endpoint.blocked_to)
        late.time = endpoint.is(Endpoint::synchronises) ? endpoint.blocked_to : 0;
    if (!endpoint.is(Endpoint::takes)) late.time = 0;

    BlockedCall alone;
    const auto key =
        endpoint.siblings == 0 ? 0 : trace::mix(rank, endpoint.blocked_from, endpoint.blocked_to);
    auto& call = endpoint.siblings == 0 ? alone : calls_[key];
    call.from = endpoint.blocked_from;
    call.rank = rank;
    call.place = endpoint.blocked_place;
    if (endpoint.kind == Endpoint::Kind::send) {
        call.receiver.keep_later(late);
    } else {
        if (late.time > call.sender.time)
            call.kind =
                endpoint.kind == Endpoint::Kind::receive ? WaitKind::late_sender : WaitKind::collective;
        call.sender.keep_later(late);
    }
    if (call.added++ < endpoint.siblings) return;
    close(call);
    if (endpoint.siblings > 0) calls_.erase(key);
}

void WaitTotals::close(const BlockedCall& call) {
    book(call.kind, call, call.from, call.sender);
    book(WaitKind::late_receiver, call, std::max(call.from, call.sender.time), call.receiver);
}

void WaitTotals::book(WaitKind kind, const BlockedCall& call, Ticks from, const Arrival& late) {
    if (late.time <= from) return;
    const auto length = profiling_.window.clip(late.time) - profiling_.window.clip(from);
    if (length == 0) return;
    waited_[call.rank] += length;
    caused_[late.rank] += length;

    const auto key = trace::mix(index_of(kind), std::uint64_t{call.place} << 32U | late.place);
    auto& row = rows_[key];
    row.kind = kind;
    row.place = call.place;
    row.late_place = late.place;
    ++row.count;
    row.total += length;
    row.longest = std::max(row.longest, length);

    const auto rank_key = trace::mix(key, late.rank);
    auto* known =
        by_late_rank_.size() < most_late_ranks ? &by_late_rank_[rank_key] : by_late_rank_.find(rank_key);
    const auto total = known != nullptr ? * known += length : length;
    if (std::pair(total, row.late_rank) > std::pair(row.late_rank_total, late.rank)) {
        row.late_rank = late.rank;
        row.late_rank_total = total;
    }
}

void WaitTotals::finish(Profile& profile) {
    calls_.for_each([&](const BlockedCall& call) { close(call); });
    const auto& clock = profiling_.archive.definitions().clock;
    const auto& places = profiling_.places.all();
    rows_.for_each([&](const Row& row) {
        profile.waits.push_back({row.kind, places[row.place].site, places[row.late_place].site, row.count,
                                 clock.seconds(row.total), clock.seconds(row.longest), row.late_rank,
                                 clock.seconds(row.late_rank_total)});
    });
    std::sort(profile.waits.begin(), profile.waits.end(), [](const WaitProfile& a, const WaitProfile& b) {
        if (a.total != b.total) return a.total > b.total;
        if (a.site != b.site) return comes_before(*a.site, *b.site);
        return a.late_site != b.late_site ? comes_before(*a.late_site, *b.late_site) : a.kind < b.kind;
    });
    for (auto& rank : profile.ranks) {
        rank.waiting = clock.seconds(waited_[rank.rank]);
        rank.caused = clock.seconds(caused_[rank.rank]);
    }
}

}  // namespace mpitrace::analyzer
