#include "replay/waits.hpp"

#include "replay/dependence.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer::replay {
namespace {

/// Of two that are equally late, the lower rank. The order is total, so it does not matter which comes first.
bool is_later(const Arrival& a, const Arrival& b) {
    if (a.time != b.time) return a.time > b.time;
    return std::tuple(a.rank, a.thread, a.call.key()) < std::tuple(b.rank, b.thread, b.call.key());
}

void keep_later(Arrival& kept, const Arrival& other) {
    if (is_later(other, kept)) kept = other;
}

}  // namespace

WaitFinder::WaitFinder(Consumer& consumer, Processes& processes, Spool& spool, Rank ranks)
    : consumer_(consumer),
      processes_(processes),
      ranks_(ranks),
      wanted_(consumer.needs().waits),
      mail_(processes, spool) {}

void WaitFinder::add_message(const Message& message) {
    const auto& [send, receive, certainty] = message;
    if (certainty == Certainty::miscounted) {
        add_alone(send);
        return add_alone(receive);
    }
    add(send, send.is(trait::buffered) ? Arrival() : arrival_of(receive), false);
    add(receive, arrival_of(send), receive.completed());
}

void WaitFinder::add_collective(const Collective& collective, std::size_t first_group) {
    if (!wanted_) return;
    const auto& members = collective.members;
    const bool agree = std::all_of(members.begin(), members.end(), [&](const Endpoint* member) {
        return member->operation == collective.first().operation || member->operation == unknown_collective;
    });
    if (!agree || members.size() < std::max<std::size_t>(collective.size, 2) ||
        collective.certainty == Certainty::miscounted) {
        for (const auto* member : members) add_alone(*member);
        return;
    }
    // A rank of an inter-communicator needs only the other group.
    std::array<Arrival, 2> last;
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto dependence = dependence_of(*members[index]);
        if (dependence.prefix) add(*members[index], last[0], members[index]->completed());
        if (dependence.gives) keep_later(last.at(index < first_group ? 1 : 0), arrival_of(*members[index]));
    }
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto& member = *members[index];
        const auto dependence = dependence_of(member);
        if (dependence.prefix) continue;
        add(member, dependence.takes ? last.at(first_group > 0 && index >= first_group ? 1 : 0) : Arrival(),
            dependence.synchronises && first_group == 0 && member.completed());
    }
}

void WaitFinder::add(const Endpoint& endpoint, Arrival late, bool synchronises) {
    const auto& call = endpoint.completion;
    if (!wanted_ || call.awaited == 0 || call.to <= call.from) return;
    // A call that returned before the other rank came has not waited for it, unless it must have: then the
    // clocks differ.
    if (late.time >= call.to) late.time = synchronises ? call.to : 0;
    if (call.awaited == 1 && late.time <= call.from) return;

    const auto kind = endpoint.kind == Endpoint::Kind::send         ? WaitKind::late_receiver
                      : endpoint.kind == Endpoint::Kind::collective ? WaitKind::collective
                                                                    : WaitKind::late_sender;
    const Need need{call.from, call, late, endpoint.rank, kind};
    if (processes_.size() == 1) return take(need);
    mail_.to(processes_.owner_of(endpoint.rank, ranks_)).push_back(need);
}

void WaitFinder::take(const Need& need) {
    const auto& call = need.call;
    BlockedCall alone;
    const auto key =
        call.awaited == 1 ? 0 : trace::mix(std::uint64_t{need.rank} << 32U | call.thread, call.from, call.to);
    auto& blocked = call.awaited == 1 ? alone : calls_[key];
    if (blocked.added == 0) blocked.sender = {call.from, call, {}, need.rank};
    if (need.kind == WaitKind::late_receiver) {
        keep_later(blocked.receiver, need.late);
    } else if (is_later(need.late, blocked.sender.late)) {
        blocked.sender = need;
    }
    if (++blocked.added < call.awaited) return;
    close(blocked);
    if (call.awaited > 1) calls_.erase(key);
}

void WaitFinder::close(const BlockedCall& blocked) {
    const auto& [start, call, sender, rank, kind] = blocked.sender;
    if (sender.time > start) consumer_.waited({kind, rank, call, start, sender});
    const auto from = std::max(start, sender.time);
    if (blocked.receiver.time > from)
        consumer_.waited({WaitKind::late_receiver, rank, call, from, blocked.receiver});
}

void WaitFinder::finish() {
    if (!wanted_) return;
    interleave(std::move(mail_).deliver(), [&](std::size_t /*process*/, const Need& need) { take(need); });
    calls_.for_each([&](const BlockedCall& blocked) { close(blocked); });
}

}  // namespace mpitrace::analyzer::replay
