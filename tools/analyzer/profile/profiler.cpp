#include "profile/profiler.hpp"

#include "replay/operations.hpp"

namespace mpitrace::analyzer {

using replay::Certainty;
using replay::Unpaired;

Profiler::Profiler(const Archive& archive, Terms terms) : archive_(archive), terms_(std::move(terms)) {
    result.backlog = Backlog(archive.definitions(), terms_.period);
    archive.definitions().regions.for_each([&](RegionId /*id*/, const Region& region) {
        names_groups_ = names_groups_ || region.is(trait::neighbourhood) || region.name == "MPI_Win_start";
    });
}

void Profiler::Result::merge(const Result& other) {
    totals.merge(other.totals);
    waits.merge(other.waits);
    long_waits.merge(other.long_waits);
    stalls.merge(other.stalls);
    backlog.merge(other.backlog);
    unknown_waits += other.unknown_waits;
    backwards += other.backwards;
}

void Profiler::note_unknown_wait(const replay::Endpoint& endpoint) {
    if (terms_.in_scope[endpoint.rank] != 0 && terms_.period.has(endpoint.start)) ++result.unknown_waits;
}

void Profiler::message(const replay::Message& message) {
    if (message.certainty == Certainty::miscounted) {
        note_unknown_wait(message.send);
        return note_unknown_wait(message.receive);
    }
    if (message.receive.completed() && message.receive.completion.to < message.send.start) ++result.backwards;
    result.stalls.add(archive_.definitions().clock, message);
    if (terms_.in_scope[message.receive.rank] != 0) result.backlog.add(message);
}

void Profiler::collective(const replay::Collective& collective) {
    if (collective.all_seen && collective.certainty != Certainty::miscounted) return;
    for (const auto* member : collective.members) {
        const auto dependence = replay::dependence_of(*member);
        if (dependence.gives || dependence.takes) note_unknown_wait(*member);
    }
}

void Profiler::unpaired(const replay::Endpoint& endpoint, Unpaired why) {
    if (why == Unpaired::partner_unseen || why == Unpaired::miscounted) note_unknown_wait(endpoint);
}

void Profiler::waited(const replay::Wait& wait) {
    const auto from = terms_.period.clip(wait.from);
    const auto to = terms_.period.clip(wait.late.time);
    if (from == to) return;
    if (terms_.in_scope[wait.rank] != 0) result.waits.add(wait, to - from);
    if (wait.call.thread == 0 && wait.late.rank != wait.rank)
        result.long_waits.add({from, to, wait.rank, wait.late.rank});
}

}  // namespace mpitrace::analyzer
