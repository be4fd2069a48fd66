#include "replay/epochs.hpp"

#include <otf2/OTF2_Events.h>

namespace mpitrace::analyzer::replay {

void EpochJoiner::add(const Endpoint& endpoint) {
    const WindowId id{endpoint.object};
    auto& window = windows_[id];
    if (endpoint.kind == Endpoint::Kind::access) return add_access(id, window, endpoint);
    endpoint.kind == Endpoint::Kind::collective ? add_collective(id, window, endpoint)
                                                : synchronize(id, window, endpoint);
}

void EpochJoiner::add_collective(WindowId id, Window& window, const Endpoint& member) {
    const auto* comm = definitions_.communicators.find(member.comm);
    const auto size = std::max<std::size_t>(comm != nullptr ? comm->group->members.size() : 0, 1);
    if (member.operation == OTF2_COLLECTIVE_OP_DESTROY_HANDLE && ++window.freed == size) {
        hand_on_all(id, window);
        return void(windows_.erase(id));
    }
    if (member.operation != OTF2_COLLECTIVE_OP_BARRIER) return;
    const auto number = ++window.fences[member.rank];
    window.fenced[number].opened_by = Synchronization::fence;
    window.fenced[number].opening.push_back(member);
    const auto before = window.fenced.find(number - 1);
    if (before == window.fenced.end()) return;
    before->second.closing.push_back(member);
    if (before->second.closing.size() < size) return;
    hand_on(id, before->second);
    window.fenced.erase(before);
}

void EpochJoiner::add_access(WindowId id, Window& window, const Endpoint& access) {
    constexpr std::size_t most_at_once = 4096;
    auto own = window.own.end();
    for (const auto way : {std::int64_t{access.named_peer}, std::int64_t{any_peer}, started}) {
        if (own == window.own.end()) own = window.own.find({access.rank, way});
    }
    if (own == window.own.end()) {
        if (const auto fences = window.fences.find(access.rank); fences != window.fences.end())
            return window.fenced[fences->second].accesses.push_back(access);
        own = window.own.try_emplace({access.rank, outside}).first;
    }
    if (own->second.accesses.size() == most_at_once) hand_on(id, own->second, true);
    own->second.accesses.push_back(access);
}

void EpochJoiner::synchronize(WindowId id, Window& window, const Endpoint& endpoint) {
    const auto how = static_cast<Synchronization>(endpoint.operation);
    const auto turn = [&](std::int64_t way, bool opens) {
        const Key key{endpoint.rank, way};
        if (auto open = window.own.extract(key)) {
            if (!opens) open.mapped().closing.push_back(endpoint);
            hand_on(id, open.mapped());
        } else if (!opens) {
            consumer_.unpaired(endpoint, Unpaired::no_partner);
        }
        if (opens) window.own[key] = {how, {endpoint}, {}, {}};
    };
    switch (how) {
        case Synchronization::lock_exclusive:
        case Synchronization::lock_shared: return turn(endpoint.named_peer, true);
        case Synchronization::unlock: return turn(endpoint.named_peer, false);
        case Synchronization::start: return turn(started, true);
        case Synchronization::complete: return turn(started, false);
        case Synchronization::post: return turn(posted, true);
        case Synchronization::wait: return turn(posted, false);
        default: return consumer_.synchronized(endpoint);
    }
}

void EpochJoiner::hand_on(WindowId id, OpenEpoch& epoch, bool more_follows) {
    for (auto* endpoints : {&epoch.opening, &epoch.closing, &epoch.accesses}) {
        std::stable_sort(endpoints->begin(), endpoints->end(),
                         [](const Endpoint& a, const Endpoint& b) { return a.rank < b.rank; });
    }
    consumer_.epoch({epoch.opened_by, id, epoch.opening, epoch.closing, epoch.accesses, more_follows});
    epoch.accesses.clear();
}

void EpochJoiner::hand_on_all(WindowId id, Window& window) {
    for (auto& entry : window.fenced) hand_on(id, entry.second);
    for (auto& entry : window.own) hand_on(id, entry.second);
}

void EpochJoiner::finish() {
    for (auto& [id, window] : windows_) hand_on_all(id, window);
}

}  // namespace mpitrace::analyzer::replay
