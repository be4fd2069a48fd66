#include "replay/waits.hpp"

#include "replay/operations.hpp"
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

/// As in a fence, in MPI_Win_free a rank may wait for any other.
trace::Dependence waiting_of(const Endpoint& member) {
    return member.on == Endpoint::On::window ? trace::Dependence{true, true, false} : dependence_of(member);
}

}  // namespace

WaitFinder::WaitFinder(const Definitions& definitions, Listener& next, Consumer& consumer,
                       Processes& processes, Spool& spool)
    : next_(next),
      consumer_(consumer),
      processes_(processes),
      ranks_(static_cast<Rank>(definitions.ranks.size())),
      mail_(processes, spool),
      ideal_(processes, spool),
      windows_(definitions, consumer, ideal_, spool) {}

void WaitFinder::message(const Message& message) {
    next_.message(message);
    const auto& [send, receive, certainty] = message;
    if (certainty == Certainty::miscounted) {
        add_alone(send);
        return add_alone(receive);
    }
    add(send, send.is(trait::buffered) ? Arrival() : arrival_of(receive), false);
    add(receive, arrival_of(send), receive.completed());
    ideal_.add(send, receive);
    // Only its having waited shows that a send needs its receive.
    const auto& sent = send.completion;
    if (sent.awaited > 0 && sent.from < receive.start && receive.start < sent.to && !send.is(trait::buffered))
        ideal_.add(receive, send);
}

void WaitFinder::probe(const Endpoint& probe, const Endpoint* send) {
    next_.probe(probe, send);
    if (send == nullptr) return add_alone(probe);
    add(probe, arrival_of(*send), false);
    ideal_.add(*send, probe);
}

void WaitFinder::unpaired(const Endpoint& endpoint, Unpaired why) {
    next_.unpaired(endpoint, why);
    add_alone(endpoint);
}

void WaitFinder::collective(const Collective& collective) {
    next_.collective(collective);
    const auto& members = collective.members;
    const auto first_group = collective.first_group;
    const bool agree = std::all_of(members.begin(), members.end(), [&](const Endpoint* member) {
        return member->operation == collective.first().operation || member->operation == unknown_collective;
    });
    if (!agree || members.size() < std::max<std::size_t>(collective.size, 2) ||
        collective.certainty == Certainty::miscounted) {
        for (const auto* member : members) add_alone(*member);
        return;
    }
    if (collective.first().is(trait::neighbourhood)) return add_among_neighbours(collective);
    add_ideally(collective);
    // A rank of an inter-communicator needs only the other group.
    std::array<Arrival, 2> last;
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto dependence = waiting_of(*members[index]);
        if (dependence.prefix) add(*members[index], last[0], members[index]->completed());
        if (dependence.gives) keep_later(last.at(index < first_group ? 1 : 0), arrival_of(*members[index]));
    }
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto& member = *members[index];
        const auto dependence = waiting_of(member);
        if (dependence.prefix) continue;
        add(member, dependence.takes ? last.at(first_group > 0 && index >= first_group ? 1 : 0) : Arrival(),
            dependence.synchronises && first_group == 0 && member.completed());
    }
}

void WaitFinder::add_among_neighbours(const Collective& collective) {
    for (const auto* member : collective.members) {
        Arrival last;
        givers_.clear();
        // Making a persistent one moves nothing.
        if (!member->is(trait::persistent) || member->request != no_request) {
            for (const auto source : members_named_by(consumer_, *member, collective.members.size()))
                keep_later(last, arrival_of(*givers_.emplace_back(collective.members[source])));
        }
        add(*member, last, false);
        ideal_.add(givers_, std::array{member});
    }
}

void WaitFinder::add_ideally(const Collective& collective) {
    const auto meet = [&](IdealNetwork::Endpoints giving, IdealNetwork::Endpoints taking) {
        givers_.clear();
        takers_.clear();
        std::ranges::copy_if(giving, std::back_inserter(givers_),
                             [](auto* one) { return waiting_of(*one).gives; });
        std::ranges::copy_if(taking, std::back_inserter(takers_),
                             [](auto* one) { return waiting_of(*one).takes; });
        ideal_.add(givers_, takers_);
    };
    const auto& all = collective.members;
    const auto first_group = collective.first_group;
    if (first_group == 0) return meet(all, all);
    meet(all.first(first_group), all.subspan(first_group));
    meet(all.subspan(first_group), all.first(first_group));
}

void WaitFinder::add(const Endpoint& endpoint, const Arrival& other, bool synchronises) {
    const auto& call = endpoint.completion;
    if (call.awaited == 0 || call.to <= call.from) return;
    // A call that returned before the other rank came has not waited for it, unless it must have: then the
    // clocks differ.
    const auto time = other.time < call.to ? other.time : synchronises ? call.to : 0;
    if (call.awaited == 1 && time <= call.from) return;

    const Arrival late{time, other.rank, other.thread, other.call};
    const auto kind = endpoint.kind == Endpoint::Kind::send         ? WaitKind::late_receiver
                      : endpoint.kind == Endpoint::Kind::collective ? WaitKind::collective
                                                                    : WaitKind::late_sender;
    if (call.awaited == 1) return consumer_.waited({kind, endpoint.rank, call, call.from, late});
    const Blocking need{call.from, call, late, endpoint.rank, kind};
    if (processes_.size() == 1) return take(need);
    mail_.to(processes_.owner_of(endpoint.rank, ranks_)).push_back(need);
}

void WaitFinder::take(const Blocking& need) {
    const auto& call = need.call;
    const auto key = trace::mix(std::uint64_t{need.rank} << 32U | call.thread, call.from, call.to);
    auto& blocked = calls_[key];
    if (blocked.added == 0) blocked.sender = {call.from, call, {}, need.rank};
    if (need.kind == WaitKind::late_receiver) {
        keep_later(blocked.receiver, need.late);
    } else if (is_later(need.late, blocked.sender.late)) {
        blocked.sender = need;
    }
    if (++blocked.added < call.awaited) return;
    close(blocked);
    calls_.erase(key);
}

void WaitFinder::close(const BlockedCall& blocked) {
    const auto& [start, call, sender, rank, kind] = blocked.sender;
    if (sender.time > start) consumer_.waited({kind, rank, call, start, sender});
    const auto from = std::max(start, sender.time);
    if (blocked.receiver.time > from)
        consumer_.waited({WaitKind::late_receiver, rank, call, from, blocked.receiver});
}

void WaitFinder::finish() {
    interleave<StreamReader<Blocking>>(std::move(mail_).deliver(),
                                       [&](std::size_t /*process*/, const Blocking& need) { take(need); });
    calls_.for_each([&](const BlockedCall& blocked) { close(blocked); });
    windows_.finish();
    const auto ideal = std::move(ideal_).finish(ranks_);
    if (processes_.own_number() == 0) consumer_.waited_ideally(ideal);
}

}  // namespace mpitrace::analyzer::replay
