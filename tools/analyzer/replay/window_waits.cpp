#include "replay/window_waits.hpp"

#include "trace/hash.hpp"

namespace mpitrace::analyzer::replay {
namespace {

std::uint64_t lock_of(const Endpoint& call) { return trace::mix(call.object, call.rank, call.named_peer); }

}  // namespace

std::vector<std::uint32_t> members_named_by(const Consumer& consumer, const Endpoint& endpoint,
                                            std::size_t size) {
    std::vector<std::uint32_t> members;
    const auto arguments = consumer.arguments_of(endpoint);
    if (!arguments) return members;
    for (const auto& run : arguments->runs) {
        if (run.parameter != Parameter::members) continue;
        const auto first = run.attributes.get<std::uint32_t>(Attribute::destination, UINT32_MAX);
        for (auto member = first; member < size && member - first < run.length; ++member)
            members.push_back(member);
    }
    return members;
}

void WindowWaits::add(const Endpoint& synchronization) {
    // Where epochs are missing, the others would meet the wrong partners.
    if (!synchronization.completed() || !definitions_.ranks[synchronization.rank].timeline_gaps.empty())
        return;
    const auto how = synchronization.synchronization();
    if (how != Synchronization::flush && how != Synchronization::flush_local) {
        edges_.push_back({synchronization, false});
    } else if (definitions_.clock.seconds(synchronization.completion.to - synchronization.start) < 10e-6) {
        return;  // A program can make millions of these.
    }
    edges_.push_back({synchronization, true});
}

void WindowWaits::finish() {
    edges_.finish();
    merge_runs<Edge>({std::move(writer_).finish()},
                     [&](const Edge& edge) { edge.ends ? end(edge.call) : begin(edge.call); });
}

void WindowWaits::begin(const Endpoint& call) {
    switch (call.synchronization()) {
        case Synchronization::post: return open_epoch(call, true);
        case Synchronization::start: return open_epoch(call, false);
        case Synchronization::complete:
            for (const auto key : epoch_of(call, false)) pairings_[key].complete = call;
            return;
        case Synchronization::lock_exclusive: exclusive_[lock_of(call)] = true; return;
        case Synchronization::lock_shared: exclusive_[lock_of(call)] = false; return;
        case Synchronization::unlock: return note_release(call, &Releases::begun);
        default: return;
    }
}

// An MPI may put off opening an epoch until it is flushed or closed. One that has taken a lock at once can be
// slow to unlock while the next rank begins to, so these calls wait only for an unlock that has ended.
void WindowWaits::end(const Endpoint& call) {
    switch (call.synchronization()) {
        case Synchronization::start: return await_pairings(call, false, false);
        case Synchronization::complete: return await_pairings(call, false, true);
        case Synchronization::wait: return await_pairings(call, true, true);
        case Synchronization::lock_exclusive:
        case Synchronization::lock_shared: return await_lock(call, &Releases::begun);
        case Synchronization::flush:
        case Synchronization::flush_local: return await_lock(call, &Releases::ended);
        case Synchronization::unlock:
            await_lock(call, &Releases::ended);
            return note_release(call, &Releases::ended);
        default: return;
    }
}

std::vector<std::uint64_t>& WindowWaits::epoch_of(const Endpoint& call, bool exposes) {
    return open_[trace::mix(call.object, call.rank, exposes)];
}

void WindowWaits::open_epoch(const Endpoint& call, bool exposes) {
    auto& epoch = epoch_of(call, exposes);
    epoch.clear();
    for (const auto member : members_named_by(consumer_, call, definitions_.ranks.size())) {
        const auto other = definitions_.rank_of(call.comm, call.rank, member);
        if (!other || !definitions_.ranks[*other].timeline_gaps.empty()) continue;
        const auto pair =
            exposes ? trace::mix(call.object, *other, call.rank) : trace::mix(call.object, call.rank, *other);
        epoch.push_back(trace::mix(pair, ++epochs_opened_[trace::mix(pair, exposes)]));
        if (exposes) pairings_[epoch.back()].post = call;
    }
}

void WindowWaits::await_pairings(const Endpoint& call, bool exposes, bool closes) {
    auto& epoch = epoch_of(call, exposes);
    std::vector<const Endpoint*> needed;
    for (const auto key : epoch) {
        const auto& pairing = pairings_[key];
        if (const auto& other = exposes ? pairing.complete : pairing.post) needed.push_back(&*other);
    }
    waited(exposes ? WaitKind::late_complete : WaitKind::late_post, call, needed);
    if (!closes) return;
    for (const auto key : std::exchange(epoch, {})) {
        if (std::exchange(pairings_[key].half_closed, true)) pairings_.erase(key);
    }
}

// An exclusive lock on one target is also in the way of a lock on all.
void WindowWaits::note_release(const Endpoint& unlock, std::optional<Endpoint> Releases::*which) {
    const bool exclusive = exclusive_[lock_of(unlock)];
    releases_[trace::mix(unlock.object, unlock.named_peer, exclusive)].*which = unlock;
    if (exclusive) releases_[trace::mix(unlock.object, any_peer, true)].*which = unlock;
}

void WindowWaits::await_lock(const Endpoint& call, std::optional<Endpoint> Releases::*which) {
    std::vector<const Endpoint*> needed;
    const auto conflicts_with = [&](std::int32_t target, bool exclusive) {
        const auto found = releases_.find(trace::mix(call.object, target, exclusive));
        if (found == releases_.end()) return;
        const auto& unlock = found->second.*which;
        if (unlock && unlock->start > call.start) needed.push_back(&*unlock);
    };
    // MPI_Win_flush_all needs no lock on all, and then its targets are not known.
    const auto own = exclusive_.find(lock_of(call));
    if (own != exclusive_.end() || call.named_peer != any_peer) conflicts_with(call.named_peer, true);
    if (own != exclusive_.end() && own->second) {
        conflicts_with(call.named_peer, false);
        conflicts_with(any_peer, false);
    }
    waited(WaitKind::lock, call, needed);
}

void WindowWaits::waited(WaitKind kind, const Endpoint& call, const std::vector<const Endpoint*>& needed) {
    ideal_.add(needed, std::array{&call});
    const auto last = std::ranges::max_element(needed, {}, &Endpoint::start);
    if (last == needed.end() || (*last)->start <= call.completion.from) return;
    const auto& late = **last;
    consumer_.waited({kind,
                      call.rank,
                      call.completion,
                      call.completion.from,
                      {late.start, late.rank, late.thread, late.call}});
}

}  // namespace mpitrace::analyzer::replay
