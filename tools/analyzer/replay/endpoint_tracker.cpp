#include "replay/endpoint_tracker.hpp"

#include <utility>

namespace mpitrace::analyzer::replay {

using Kind = Endpoint::Kind;
using Outcome = Endpoint::Outcome;

EndpointTracker::EndpointTracker(const Archive& archive, Rank rank, RankConsumer& consumer,
                                 const Consumer::Needs& needs, Spool* spool)
    : CallTracker(archive, rank, consumer, needs.period),
      spool_(spool),
      wants_windows_(needs.windows),
      wants_order_(needs.order),
      log_(spool),
      arguments_(threads_.size(), needs.arguments ? spool : nullptr),
      states_(threads_.size()) {
    omissions_.anything = !definitions_.ranks[rank].timeline_gaps.empty();
    omissions_.receives = archive.foreign();
}

void EndpointTracker::enter(const Event& event, RegionId region) {
    CallTracker::enter(event, region);
    has_events_ = true;
    const auto& function = *thread_->calls.back().function;
    if (function.is(trait::cancels)) before_last_cancel_ = log_.size();
    if (function.is(trait::peeks)) before_last_peek_ = log_.size();
    // These have their records at their end, by when another thread may have posted a receive.
    if (function.is(trait::receives)) await(begin_receive(event).number);
    if (function.is(trait::probes)) await(begin(event, Kind::probe).number);
}

void EndpointTracker::leave(const Event& event, RegionId region) {
    if (thread_->calls.empty()) return;
    const auto family = thread_->calls.back().function->family;
    if (event.has(Attribute::failed))
        (family == Family::p2p || family == Family::request ? omissions_.failed_call
                                                            : omissions_.failed_collective) = true;
    if (!state().pending.empty()) settle(event, thread_->calls.size());
    CallTracker::leave(event, region);
}

Endpoint& EndpointTracker::begin(const Event& event, Kind kind, std::optional<std::uint64_t> request) {
    const auto& call = call_at(event);
    auto traits = call.function->traits;
    if (request) {
        auto& handle = start_request(event, *request);
        // A gap in the timeline may hide the completion of a persistent request's last start.
        if (handle.slot != no_slot) close(handle.slot);
        handle.slot = log_.size();
        traits = handle.traits;
    }
    auto& endpoint = log_.add();
    endpoint.kind = kind;
    endpoint.traits = traits;
    endpoint.rank = rank_;
    endpoint.thread = thread_->number;
    endpoint.call = call.id;
    endpoint.start = call.from;
    endpoint.useful = thread_->useful();
    endpoint.request = request.value_or(no_request);
    return endpoint;
}

void EndpointTracker::await(Slot slot, bool completed) {
    state().pending.push_back({thread_->calls.size(), slot, completed});
}

EndpointTracker::Pending* EndpointTracker::awaited(Kind kind) {
    auto& all = state().pending;
    for (auto it = all.rbegin(); it != all.rend() && it->depth == thread_->calls.size(); ++it) {
        if (!it->completed && log_[it->slot].kind == kind) return &*it;
    }
    return nullptr;
}

Slot EndpointTracker::slot_of(std::uint64_t request, Kind kind) {
    const auto* handle = find(request);
    const bool has_slot = handle != nullptr && handle->active && handle->slot != no_slot;
    return has_slot && log_[handle->slot].kind == kind ? handle->slot : no_slot;
}

void EndpointTracker::end(const Event& event, Slot slot, Outcome outcome) {
    auto& endpoint = log_[slot];
    endpoint.outcome = outcome;
    consumer_.ended(*thread_, event, endpoint);
    if (endpoint.request != no_request) {
        complete_request(event, *find(endpoint.request));
        await(slot, true);
    } else if (auto* pending = awaited(endpoint.kind)) {
        pending->completed = true;
    } else {
        await(slot, true);
    }
    if (thread_->calls.empty()) settle(event, 0);
}

void EndpointTracker::settle(const Event& event, std::size_t depth) {
    auto& all = state().pending;
    auto first = all.end();
    while (first != all.begin() && std::prev(first)->depth >= depth) --first;
    const auto& call = call_at(event);
    const bool returned = !event.has(Attribute::unfinished);
    const auto since = blocked_since(call);
    const auto blocked_for = [&](const Endpoint& endpoint) {
        return endpoint.kind <= Kind::collective && (endpoint.request == no_request || since);
    };

    Call completion{call.id, since.value_or(call.from), event.time, thread_->number, 0, thread_->useful()};
    for (auto it = first; it != all.end(); ++it) {
        auto& endpoint = log_[it->slot];
        // No record says that the receive took a message: it was from MPI_PROC_NULL, say.
        if (!it->completed && endpoint.kind == Kind::receive && returned) endpoint.kind = Kind::none;
        if (endpoint.kind != Kind::none && blocked_for(endpoint)) ++completion.awaited;
    }
    for (auto it = first; it != all.end(); ++it) {
        auto& endpoint = log_[it->slot];
        endpoint.completion = completion;
        if (!blocked_for(endpoint)) endpoint.completion.awaited = 0;
        if (endpoint.request == no_request && endpoint.outcome != Outcome::abandoned)
            endpoint.outcome = returned || (it->completed && endpoint.kind == Kind::receive)
                                   ? Outcome::completed
                                   : Outcome::open;
        if (returned && endpoint.outcome != Outcome::abandoned && !call.function->is(trait::frees_request))
            endpoint.overlaps =
                static_cast<std::uint32_t>(std::min<Slot>(log_.size() - it->slot - 1, UINT32_MAX));
        endpoint.optional = call.function->is(trait::polls | trait::chooses) ||
                            it->slot < std::max(before_last_cancel_, before_last_peek_);
        if (endpoint.kind == Kind::receive && endpoint.outcome == Outcome::open) {
            state().unfinished = it->slot;
        } else if (endpoint.kind == Kind::probe && endpoint.peer == no_rank) {
            if (state().probe != no_slot) close(state().probe);
            state().probe = it->slot;
        } else {
            close(it->slot);
        }
    }
    if (first != all.end()) thread_->spin_from = thread_->spin_until = 0;
    all.erase(first, all.end());
    if (const auto matched = std::exchange(state().matched, no_slot); matched != no_slot)
        adopt_probe(matched);
}

void EndpointTracker::close(Slot slot) {
    auto& endpoint = log_[slot];
    endpoint.kind == Kind::collective ? close_collective(endpoint) : close_message(slot);
    log_.close(slot);
}

void EndpointTracker::created(const Event& event, HandleKind kind, std::uint64_t id) {
    CallTracker::created(event, kind, id);
    auto* message = kind == HandleKind::message ? find(id) : nullptr;
    if (message == nullptr) return;
    if (wants_order_ && awaited(Kind::probe) == nullptr) await(begin(event, Kind::probe).number);
    // It is matched here, ahead of any receive that is posted before MPI_Mrecv.
    message->slot = begin(event, Kind::receive).number;
    if (awaited(Kind::probe) != nullptr) state().matched = message->slot;
}

void EndpointTracker::released(const Event& event, HandleKind kind, std::uint64_t id) {
    if (kind == HandleKind::message) {
        take_matched_slot(event, id);
    } else if (auto* request = find(id); request != nullptr && request->slot != no_slot) {
        // No record has completed it: its communicator reaches outside the job, or the call has failed.
        log_[request->slot].outcome = Outcome::completed;
        await(std::exchange(request->slot, no_slot), true);
    }
    CallTracker::released(event, kind, id);
}

void EndpointTracker::cancelled(const Event& event, std::uint64_t request) {
    const auto* handle = find(request);
    if (handle != nullptr && handle->active && handle->slot != no_slot)
        end(event, handle->slot, Outcome::cancelled);
}

void EndpointTracker::parameter(const Event& event, Parameter parameter, std::uint64_t value) {
    switch (parameter) {
        case Parameter::arguments:
            if (event.get(Attribute::synchronization, Synchronization::none) == Synchronization::attach)
                attach(event);
            [[fallthrough]];
        case Parameter::send_blocks:
        case Parameter::receive_blocks:
        case Parameter::members: return arguments_.define(thread_->number, event, parameter, value);
        case Parameter::posted:
            if (const auto* posted = arguments_.find(thread_->number, value)) post(event, *posted);
            return;
        case Parameter::probed: return probed(event);
        case Parameter::unknown_receive: return abandon_receive(event, value);
        case Parameter::unknown_send:
            if (const auto slot = slot_of(value, Kind::send); slot != no_slot)
                end(event, slot, Outcome::abandoned);
            return;
        case Parameter::open_handle:
            for (const auto id : {value, value | receive_half}) {
                if (const auto* handle = find(id)) left_open(event, handle->slot);
            }
            return;
        case Parameter::pending_call:
            if (value < states_.size())
                left_open(event, unfinished_receive(static_cast<std::uint32_t>(value)));
            return;
        default: return CallTracker::parameter(event, parameter, value);
    }
}

void EndpointTracker::post(const Event& event, const Posted& posted) {
    if (event.has(Attribute::ordinal)) return post_collective(event, posted);
    if (posted.operation == Operation::rma) {
        synchronize(event, posted.window, posted.target, posted.synchronization).arguments = posted.arguments;
    } else if (posted.operation != Operation::io) {
        post_receive(event, posted);
    }
}

void EndpointTracker::name_peer(Endpoint& endpoint, CommId comm, std::int32_t peer, std::int32_t tag) {
    if (comm != last_named_.comm || peer != last_named_.peer)
        last_named_ = {comm, peer, definitions_.rank_of(comm, rank_, peer).value_or(no_rank)};
    endpoint.comm = comm;
    endpoint.peer = last_named_.rank;
    endpoint.named_peer = peer;
    endpoint.tag = tag;
}

// MPI matches these requests in the order of their making, whatever the order of their starts.
void EndpointTracker::join_lane(const Endpoint& endpoint, std::uint64_t family) {
    auto& lane = lanes_[family][endpoint.request];
    lane.series = endpoint.kind == Kind::collective ? std::optional(endpoint) : std::nullopt;
    ++lane.starts;
}

RankLog EndpointTracker::finish() && {
    for (const auto slot : log_.open_slots()) {
        // A probe is closed with its receive.
        if (log_.is_open(slot) && log_[slot].kind != Kind::probe) close(slot);
    }
    for (const auto slot : log_.open_slots()) close(slot);

    const auto size = log_.size();
    RankLog log{std::move(log_).finish(),  size, std::move(arguments_).finish(*spool_), {},
                std::move(channel_users_), {}};
    for (auto& family : lanes_) {
        std::uint32_t number = 0;
        for (auto& [request, lane] : family.second) {
            log.lanes[request] = ++number;
            if (!lane.series) continue;
            lane.series->lane = number;
            reached_[series_of(*lane.series)] = lane.starts;
        }
    }
    for (const auto& [series, ordinal] : reached_) log.census.series[series][ordinal] = 1;
    log.census.windows = std::move(windows_);
    if (has_events_ || size > 0) log.census.ranks.emplace(rank_, std::move(omissions_));
    return log;
}

}  // namespace mpitrace::analyzer::replay
