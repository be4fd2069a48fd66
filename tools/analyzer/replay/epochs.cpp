#include "replay/epochs.hpp"

#include <set>

#include "replay/window_waits.hpp"

namespace mpitrace::analyzer::replay {

void Epochs::add(const Endpoint& endpoint) {
    if (endpoint.kind != Endpoint::Kind::synchronization) return;
    auto& part = parts_[{endpoint.object, endpoint.rank}];
    const auto count = [](auto& counts, const std::vector<Rank>& group) {
        for (const auto rank : group) ++counts[rank];
    };
    using enum Synchronization;
    switch (endpoint.synchronization()) {
        case post: return count(part.posts, part.origins = read_group(endpoint));
        case start: return count(part.starts, part.targets = read_group(endpoint));
        // Its targets may hear of it before it returns.
        case complete: return count(part.completes, part.targets);
        case lock_exclusive:
        case lock_shared: part.locks[endpoint.peer] = {endpoint.synchronization(), endpoint.start}; return;
        case unlock:
            if (endpoint.completed()) part.locks.erase(endpoint.peer);
            return;
        default: return;
    }
}

const Epochs::Part& Epochs::part_of(std::uint32_t window, Rank rank) const {
    static const Part none;
    const auto found = parts_.find({window, rank});
    return found != parts_.end() ? found->second : none;
}

std::vector<Rank> Epochs::read_group(const Endpoint& call) const {
    const auto* comm = definitions_.communicators.find(call.comm);
    if (comm == nullptr) return {};
    auto group = members_named_by(consumer_, call, std::max<std::size_t>(comm->group->members.size(), 1));
    for (auto& member : group) member = comm->rank_of(call.rank, member).value_or(call.rank);
    return group;
}

std::span<const Rank> Epochs::group_of(const Endpoint& call) const {
    const auto& part = part_of(call.object, call.rank);
    const auto how = call.synchronization();
    return how == Synchronization::post || how == Synchronization::wait ? part.origins : part.targets;
}

std::vector<Rank> Epochs::absent_from(const Endpoint& call) const {
    const auto count = [](const std::map<Rank, std::uint64_t>& counts, Rank rank) {
        const auto found = counts.find(rank);
        return found != counts.end() ? found->second : 0;
    };
    const auto& own = part_of(call.object, call.rank);
    const bool waits = call.synchronization() == Synchronization::wait;
    std::vector<Rank> absent;
    for (const auto rank : waits ? own.origins : own.targets) {
        const auto& other = part_of(call.object, rank);
        if (count(waits ? other.completes : other.posts, call.rank) <
            count(waits ? own.posts : own.starts, rank))
            absent.push_back(rank);
    }
    return absent;
}

Synchronization Epochs::lock_of(const Endpoint& access) const {
    const auto& locks = part_of(access.object, access.rank).locks;
    for (const auto target : {access.peer, no_rank}) {
        if (const auto found = locks.find(target); found != locks.end()) return found->second.kind;
    }
    return Synchronization::none;
}

std::vector<Rank> Epochs::rivals_of(const Endpoint& call) const {
    constexpr std::size_t most_rivals = 256;
    const auto meet = [](Rank target, Rank other) {
        return target == other || target == no_rank || other == no_rank;
    };
    constexpr Ticks last = UINT64_MAX;
    std::set<std::pair<Ticks, Rank>> rivals;
    bool disputed = false;
    for (const auto& [own_target, own] : part_of(call.object, call.rank).locks) {
        if (!meet(own_target, call.peer)) continue;
        for (auto it = parts_.lower_bound({call.object, 0});
             it != parts_.end() && it->first.first == call.object; ++it) {
            for (const auto& [target, lock] : it->second.locks) {
                if (it->first.second == call.rank || !meet(own_target, target) || !meet(call.peer, target))
                    continue;
                disputed |= own.kind == Synchronization::lock_exclusive ||
                            lock.kind == Synchronization::lock_exclusive;
                rivals.emplace(lock.since, it->first.second);
                if (const auto granter = std::min(own_target, target); granter != no_rank)
                    rivals.emplace(last, granter);
            }
            if (rivals.size() > most_rivals) return {};
        }
    }
    std::vector<Rank> ranks;
    for (auto it = rivals.begin(); disputed && it != rivals.end(); ++it) ranks.push_back(it->second);
    return ranks;
}

}  // namespace mpitrace::analyzer::replay
