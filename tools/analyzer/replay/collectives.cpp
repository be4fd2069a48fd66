#include "replay/collectives.hpp"

namespace mpitrace::analyzer::replay {

void CollectiveJoiner::add(const Endpoint& member) {
    const auto* comm = definitions_.communicators.find(member.comm);
    if (comm == nullptr || member.is(trait::of_some_members))
        return listener_.unpaired(member, Unpaired::partner_unknown);
    if (comm->group->self) return listener_.collective({std::array{&member}, 1, true, Certainty::certain});
    const auto series = series_of(member);
    const auto key = trace::mix(series, member.ordinal);
    auto& instance = instances_[key];
    if (instance.members.empty()) {
        // Nobody waits for a rank whose trace ends sooner.
        const auto& reached = census_.series.at(series);
        for (auto it = reached.lower_bound(member.ordinal); it != reached.end(); ++it)
            instance.expected += it->second;
        if (!spare_.empty()) {
            instance.members = std::move(spare_.back());
            spare_.pop_back();
        }
    }
    instance.members.push_back(member);
    if (instance.members.size() < instance.expected) return;
    hand_on(instance);
    instance.members.clear();
    if (spare_.size() < 64) spare_.push_back(std::move(instance.members));
    instances_.erase(key);
}

const CollectiveJoiner::GroupFacts& CollectiveJoiner::facts_of(const Group& group) {
    const auto [entry, fresh] = groups_.try_emplace(&group);
    auto& facts = entry->second;
    for (std::uint32_t position = 0; fresh && position < group.members.size(); ++position) {
        const auto rank = group.members[position];
        if (rank != position) facts.positions[rank] = position;
        const auto found = census_.ranks.find(rank);
        facts.all_seen &= found != census_.ranks.end();
        if (found == census_.ranks.end()) continue;
        facts.has_failures |= found->second.failed_collective;
        facts.has_gaps |= found->second.anything;
        facts.lacks_collectives |= found->second.collectives || found->second.receives;
    }
    return facts;
}

void CollectiveJoiner::hand_on(const Instance& instance) {
    const auto& comm = *definitions_.communicators.find(instance.members.front().comm);
    const auto& first = facts_of(*comm.group);
    const auto& second = comm.second_group ? facts_of(*comm.second_group) : first;
    const auto first_size = comm.group->members.size();

    placed_.clear();
    bool numbered = true;
    for (const auto& member : instance.members) {
        const bool in_second = comm.second_group && &comm.peers_of(member.rank) == comm.group.get();
        const auto& positions = (in_second ? second : first).positions;
        const auto found = positions.find(member.rank);
        placed_.emplace_back(
            (in_second ? first_size : 0) + (found != positions.end() ? found->second : member.rank), &member);
        numbered &= member.lane == 0 && definitions_.ranks[member.rank].has_arguments;
    }
    std::sort(placed_.begin(), placed_.end());
    ordered_.clear();
    for (const auto& entry : placed_) ordered_.push_back(entry.second);

    const auto size = comm.size();
    const bool gaps = first.has_gaps || second.has_gaps;
    auto certainty = Certainty::certain;
    // Recorded ordinals hold across gaps, but one who seems not to have come may have come in a gap.
    if (numbered ? gaps && ordered_.size() < size
                 : gaps || first.lacks_collectives || second.lacks_collectives) {
        const bool counts_agree =
            census_.series.at(series_of(instance.members.front())).size() == 1 && ordered_.size() == size;
        certainty = !counts_agree ? Certainty::miscounted : gaps ? Certainty::likely : Certainty::certain;
    }
    listener_.collective({ordered_, size, first.all_seen && second.all_seen, certainty,
                          first.has_failures || second.has_failures, comm.second_group ? first_size : 0});
}

void CollectiveJoiner::finish() {
    instances_.for_each([&](const Instance& instance) { hand_on(instance); });
}

}  // namespace mpitrace::analyzer::replay
