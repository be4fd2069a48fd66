// Collectives, and what works on windows and files.
#include <otf2/OTF2_Events.h>

#include "replay/endpoint_tracker.hpp"

namespace mpitrace::analyzer::replay {

using Kind = Endpoint::Kind;
using Outcome = Endpoint::Outcome;

void EndpointTracker::work_on(Endpoint& endpoint, CommId comm, WindowId window, FileId file,
                              std::int32_t peer) {
    if (window != WindowId::none) {
        endpoint.on = Endpoint::On::window;
        endpoint.object = static_cast<std::uint32_t>(window);
        comm = definitions_.comm_of(window);
    } else if (file != FileId::none) {
        endpoint.on = Endpoint::On::file;
        endpoint.object = static_cast<std::uint32_t>(file);
        comm = definitions_.comm_of(file);
    }
    name_peer(endpoint, comm, peer, any_tag);
    if (endpoint.kind == Kind::collective && static_cast<std::uint32_t>(peer) == OTF2_COLLECTIVE_ROOT_SELF)
        endpoint.peer = rank_;
}

void EndpointTracker::describe_collective(Endpoint& endpoint, const Event& event, const Posted& posted) {
    work_on(endpoint, posted.comm, posted.window, posted.file, posted.root);
    endpoint.operation = posted.collective;
    endpoint.arguments = posted.arguments;
    endpoint.ordinal = event.number(Attribute::ordinal);
}

void EndpointTracker::collective_begun(const Event& event, std::optional<std::uint64_t> request) {
    // Outside any call, nothing would close it.
    if (!request && thread_->calls.empty()) return;
    auto& endpoint = begin(event, Kind::collective, request);
    endpoint.ordinal = event.number(Attribute::ordinal);
    if (const auto* posted = posted_at(event)) describe_collective(endpoint, event, *posted);
    if (!request) await(endpoint.number);
    consumer_.started(*thread_, event, endpoint);
}

/// One that has no record of its end, and counts as completed when its call returns.
void EndpointTracker::post_collective(const Event& event, const Posted& posted) {
    auto& endpoint = begin(event, Kind::collective);
    describe_collective(endpoint, event, posted);
    await(endpoint.number, true);
    consumer_.started(*thread_, event, endpoint);
}

void EndpointTracker::collective_ended(const Event& event, const CollectiveRecord& collective) {
    auto slot = collective.request ? slot_of(*collective.request, Kind::collective) : no_slot;
    if (slot == no_slot) {
        const auto* pending = awaited(Kind::collective);
        slot = pending != nullptr ? pending->slot : begin(event, Kind::collective).number;
        // Its start is in a gap, so its place among the others is lost.
        if (collective.request) omissions_.collectives = true;
    }
    auto& endpoint = log_[slot];
    work_on(endpoint, collective.comm, collective.window, FileId::none,
            static_cast<std::int32_t>(collective.root));
    endpoint.operation = collective.operation;
    endpoint.bytes = collective.received;
    consumer_.collective_moved(*thread_, event, endpoint.call, collective);
    end(event, slot, Outcome::completed);
}

void EndpointTracker::close_collective(Endpoint& endpoint) {
    if (endpoint.is(trait::of_some_members)) return;
    if (endpoint.comm == CommId::none) {
        omissions_.collectives = true;
    } else if (RankLog::has_lane(endpoint)) {
        endpoint.ordinal = 0;
        join_lane(endpoint, series_of(endpoint));
    } else {
        auto& reached = reached_[series_of(endpoint)];
        reached = endpoint.ordinal != 0 ? std::max(reached, endpoint.ordinal) : reached + 1;
    }
}

void EndpointTracker::access(const Event& event, const AccessRecord& access) {
    auto& endpoint = begin(event, Kind::access);
    work_on(endpoint, CommId::none, access.window, FileId::none, static_cast<std::int32_t>(access.target));
    endpoint.bytes = std::max(access.sent, access.received);
    endpoint.ordinal = event.number(Attribute::displacement);
    if (const auto* posted = posted_at(event)) endpoint.arguments = posted->arguments;
    consumer_.started(*thread_, event, endpoint);
    consumer_.data_moved(*thread_, event, access.sent + access.received);
    // An access stays open, and so in memory, until it is flushed.
    if (!wants_epochs_) {
        endpoint.kind = Kind::none;
        return log_.close(endpoint.number);
    }
    accesses_[trace::mix(index_of(access.window), access.id)].push_back(endpoint.number);
}

void EndpointTracker::accesses_completed(const Event& event, WindowId window, std::uint64_t id) {
    const auto completed = accesses_.extract(trace::mix(index_of(window), id));
    if (!completed) return;
    for (const auto slot : completed.mapped()) end(event, slot, Outcome::completed);
}

Endpoint& EndpointTracker::synchronize(const Event& event, WindowId window, std::int32_t target,
                                       Synchronization how) {
    auto& endpoint = begin(event, Kind::synchronization);
    work_on(endpoint, CommId::none, window, FileId::none, target);
    endpoint.operation = static_cast<std::uint8_t>(how);
    await(endpoint.number, true);
    return endpoint;
}

void EndpointTracker::locked(const Event& event, WindowId window, std::int32_t target, Synchronization how) {
    // With arguments, the call has been `posted`.
    if (!definitions_.ranks[rank_].has_arguments) synchronize(event, window, target, how);
}

void EndpointTracker::file_access(const Event& event, FileId /*file*/, std::uint64_t bytes) {
    if (bytes != unknown_length) consumer_.data_moved(*thread_, event, bytes);
    const auto* posted = event.has(Attribute::ordinal) ? posted_at(event) : nullptr;
    if (posted != nullptr) post_collective(event, *posted);
}

}  // namespace mpitrace::analyzer::replay
