// Sends, receives and probes.
#include <utility>

#include "replay/endpoint_tracker.hpp"

namespace mpitrace::analyzer::replay {

using Kind = Endpoint::Kind;
using Outcome = Endpoint::Outcome;

void EndpointTracker::send(const Event& event, const MessageRecord& message) {
    auto& endpoint = begin(event, Kind::send, message.request);
    name_peer(endpoint, message.comm, static_cast<std::int32_t>(message.peer),
              static_cast<std::int32_t>(message.tag));
    endpoint.bytes = message.bytes;
    if (const auto* posted = posted_at(event)) endpoint.arguments = posted->arguments;
    consumer_.started(*thread_, event, endpoint);
    if (message.request) return;
    await(endpoint.number);
    if (thread_->calls.empty()) settle(event, 0);
}

void EndpointTracker::send_completed(const Event& event, std::uint64_t request) {
    const auto slot = slot_of(request, Kind::send);
    if (slot == no_slot) return;
    // An archive without `unknown send` does not say which request MPI_Cancel was given.
    const bool maybe_cancelled = call_at(event).function->is(trait::frees_request) &&
                                 slot < before_last_cancel_ && !definitions_.ranks[rank_].has_arguments;
    end(event, slot, maybe_cancelled ? Outcome::abandoned : Outcome::completed);
}

Endpoint& EndpointTracker::begin_receive(const Event& event, std::optional<std::uint64_t> request) {
    auto& endpoint = begin(event, Kind::receive, request);
    state().last_receive = endpoint.number;
    if (!endpoint.is(trait::matched)) adopt_probe(endpoint.number);
    return endpoint;
}

/// Until it completes, the trace says only what it could take.
void EndpointTracker::expect(Endpoint& receive, const Posted* posted) {
    if (posted == nullptr) return;
    receive.comm = posted->comm;
    receive.named_peer = posted->source;
    receive.any_source = posted->source == any_peer;
    receive.tag = posted->tag;
    receive.arguments = posted->arguments;
}

void EndpointTracker::receive_posted(const Event& event, std::uint64_t request) {
    auto& endpoint = begin_receive(event, request);
    expect(endpoint, posted_at(event));
    consumer_.started(*thread_, event, endpoint);
}

void EndpointTracker::post_receive(const Event& event, const Posted& posted) {
    const auto kind = posted.operation == Operation::probe ? Kind::probe : Kind::receive;
    if (kind == Kind::receive && awaited(kind) == nullptr) await(begin_receive(event).number);
    if (const auto* pending = awaited(kind)) expect(log_[pending->slot], &posted);
    if (event.has(Attribute::message)) take_matched_slot(event, event.number(Attribute::message));
}

/// The receive that the call blocks for. It begins here if the trace has not shown it yet.
Slot EndpointTracker::current_receive(const Event& event) {
    const auto* pending = awaited(Kind::receive);
    return pending != nullptr ? pending->slot : begin_receive(event).number;
}

void EndpointTracker::receive(const Event& event, const MessageRecord& message) {
    auto slot = message.request ? slot_of(*message.request, Kind::receive) : no_slot;
    if (slot == no_slot) slot = current_receive(event);
    auto& endpoint = log_[slot];
    name_peer(endpoint, message.comm, static_cast<std::int32_t>(message.peer),
              static_cast<std::int32_t>(message.tag));
    endpoint.bytes = message.bytes;
    end(event, slot, Outcome::completed);
}

void EndpointTracker::abandon_receive(const Event& event, std::uint64_t request) {
    auto slot = std::min(slot_of(request, Kind::receive), slot_of(request | receive_half, Kind::receive));
    if (slot == no_slot) slot = current_receive(event);
    log_[slot].comm = event.get(Attribute::communicator, CommId::none);
    end(event, slot, Outcome::abandoned);
}

void EndpointTracker::probed(const Event& event) {
    const auto* posted = posted_at(event);
    if (posted == nullptr) return;
    // A probe that does not block waits for nobody, but what follows it relies on its message.
    if (wants_order_ && awaited(Kind::probe) == nullptr) await(begin(event, Kind::probe).number);
    const auto* pending = awaited(Kind::probe);
    if (pending == nullptr) return;
    expect(log_[pending->slot], posted);
    name_peer(log_[pending->slot], posted->comm, event.get(Attribute::source, any_peer),
              event.get(Attribute::receive_tag, 0));
}

/// Where the archive does not say what a probe found, it is taken to be what the thread receives next.
void EndpointTracker::adopt_probe(Slot receive) {
    if (state().probe != no_slot) probes_.emplace(receive, std::exchange(state().probe, no_slot));
}

/// Moves the receive that the current call has begun to the slot of the probe that matched its message.
void EndpointTracker::take_matched_slot(const Event& event, std::uint64_t message) {
    auto* handle = find(message);
    if (handle == nullptr || handle->slot == no_slot) return;
    const auto slot = std::exchange(handle->slot, no_slot);
    const auto begun = std::exchange(state().last_receive, no_slot);
    if (begun == no_slot || !log_.is_open(begun) || log_[begun].start != call_at(event).from)
        return close(slot);

    log_[slot] = std::exchange(log_[begun], {});
    log_.close(begun);
    for (auto& pending : state().pending) {
        if (pending.slot == begun) pending.slot = slot;
    }
    if (auto* request = find(log_[slot].request)) request->slot = slot;
}

Slot EndpointTracker::unfinished_receive(std::uint32_t thread) {
    // The summary and the end of another thread have the same time, so either may come first.
    for (const auto& pending : states_[thread].pending) {
        if (!pending.completed && log_[pending.slot].kind == Kind::receive) return pending.slot;
    }
    return states_[thread].unfinished;
}

/// What never completed may still have been matched, and the summary says what it was given.
void EndpointTracker::left_open(const Event& event, Slot slot) {
    if (slot == no_slot) return;
    auto& endpoint = log_[slot];
    const auto comm = event.get(Attribute::communicator, CommId::none);
    const bool cancelled = (event.number(Attribute::flags) & flag::cancelled) != 0;
    if (cancelled) endpoint.outcome = Outcome::abandoned;
    if (endpoint.kind == Kind::collective && endpoint.comm == CommId::none) {
        endpoint.comm = comm;
        endpoint.operation = unknown_collective;
    }
    if (endpoint.kind != Kind::receive) return;
    name_peer(endpoint, comm, event.get(Attribute::source, no_peer),
              event.get(Attribute::receive_tag, any_tag));
    if (cancelled || endpoint.tag < 0) endpoint.peer = no_rank;
    if (endpoint.named_peer == no_peer) endpoint.kind = Kind::none;
}

void EndpointTracker::close_message(Slot slot) {
    auto& endpoint = log_[slot];
    if (const auto found = probes_.empty() ? probes_.end() : probes_.find(slot); found != probes_.end()) {
        auto& probe = log_[found->second];
        if (endpoint.peer != no_rank) name_peer(probe, endpoint.comm, endpoint.named_peer, endpoint.tag);
        log_.close(found->second);
        probes_.erase(found);
    }
    if (endpoint.kind != Kind::send && endpoint.kind != Kind::receive) return;
    if (endpoint.kind == Kind::send && endpoint.outcome == Outcome::abandoned)
        omissions_.unsettled_sends.add(endpoint, slot);
    if (endpoint.peer == no_rank) {
        if (endpoint.kind == Kind::receive && !endpoint.completed() && endpoint.outcome != Outcome::cancelled)
            omissions_.unsettled_receives.add(endpoint, slot);
        return;
    }
    if (RankLog::has_lane(endpoint)) join_lane(endpoint, trace::mix(channel_of(endpoint), endpoint.kind));
    if (threads_.size() == 1 || !(definitions_.ranks[rank_].thread_multiple || archive_.foreign())) return;
    channel_users_.resize(RankLog::channel_buckets);
    auto& user = channel_users_[RankLog::bucket_of(endpoint)];
    const auto own =
        static_cast<std::uint16_t>(std::min<std::uint32_t>(endpoint.thread + 1, RankLog::several_threads));
    user = user == 0 || user == own ? own : RankLog::several_threads;
}

}  // namespace mpitrace::analyzer::replay
