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
    if (!wants_windows_) {
        endpoint.kind = Kind::none;
        return log_.close(endpoint.number);
    }
    // Any number of accesses can await one flush, and what is open stays in memory.
    const bool has_request = access.id < receive_half;
    if (has_request && access.received > 0 && fetches_.try_emplace(access.id, endpoint.number).second) return;
    await(endpoint.number, true);
    if (thread_->calls.empty()) settle(event, 0);
}

void EndpointTracker::accesses_completed(const Event& event, WindowId /*window*/, std::uint64_t id) {
    if (const auto fetch = fetches_.extract(id)) end(event, fetch.mapped(), Outcome::completed);
}

void EndpointTracker::window_created(const Event& event, WindowId window) {
    if (!wants_windows_ || !event.has(Attribute::displacement_unit)) return;
    auto& memory = windows_[{window, rank_}];
    memory.bytes = event.number(Attribute::capacity);
    memory.unit = event.number(Attribute::displacement_unit);
    memory.made_at = call_at(event).id.context;
    memory.dynamic = (event.number(Attribute::flags) & flag::dynamic) != 0;
}

void EndpointTracker::attach(const Event& arguments) {
    const auto window = windows_.find({arguments.get(Attribute::window, WindowId::none), rank_});
    if (window == windows_.end()) return;
    auto& attached = window->second.attached;
    auto start = arguments.number(Attribute::receive_address);
    auto end = start + std::min(arguments.number(Attribute::capacity), UINT64_MAX - start);
    for (auto after = attached.upper_bound(end);
         after != attached.begin() && std::prev(after)->second >= start;) {
        start = std::min(start, std::prev(after)->first);
        end = std::max(end, std::prev(after)->second);
        attached.erase(std::prev(after));
    }
    attached.emplace(start, end);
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

void EndpointTracker::file_access(const Event& event, FileId /*file*/, std::uint64_t bytes,
                                  std::uint64_t /*id*/) {
    if (bytes != unknown_length) consumer_.data_moved(*thread_, event, bytes);
    const auto* posted = event.has(Attribute::ordinal) ? posted_at(event) : nullptr;
    if (posted != nullptr) post_collective(event, *posted);
}

}  // namespace mpitrace::analyzer::replay
