#include "replay/call_tracker.hpp"

#include <utility>

namespace mpitrace::analyzer::replay {

CallTracker::CallTracker(const Archive& archive, Rank rank, RankConsumer& consumer, Period period)
    : archive_(archive),
      definitions_(archive.definitions()),
      rank_(rank),
      consumer_(consumer),
      threads_(std::max<std::size_t>(definitions_.ranks.at(rank).threads.size(), 1)),
      thread_(threads_.data()),
      period_(period),
      microsecond_(definitions_.clock.ticks_per_second / 1'000'000) {
    for (std::uint32_t number = 0; number < threads_.size(); ++number) threads_[number].number = number;
    outside_.function = &definitions_.regions[RegionId::none];
}

void CallTracker::follow() {
    read_rank_events_by_time(archive_, rank_, *this);
    // Other tools leave calls open when a job dies.
    Event end;
    end.time = latest_;
    end.set(static_cast<std::uint32_t>(Attribute::unfinished), 1);
    for (auto& thread : threads_) {
        for (thread_ = &thread; !thread.calls.empty();) leave(end, RegionId::none);
    }
    handles_.for_each([&](const Handle& handle) {
        if (handle.has_lifecycle) consumer_.never_released(handle);
    });
    consumer_.rank_ended(threads_);
}

void CallTracker::advance(Ticks time) {
    latest_ = std::max(latest_, time);
    const auto now = std::max(period_.clip(time), thread_->now);
    thread_->mpi = thread_->mpi_at(now);
    thread_->now = now;
}

void CallTracker::enter(const Event& event, RegionId region) {
    advance(event.time);
    if (thread_->number == 0 && !std::exchange(has_calls_, true)) thread_->before_run = thread_->now;
    const auto* function = &definitions_.regions[region];
    auto& calls = thread_->calls;
    auto& call = calls.emplace_back();
    call.id = {region, event.context()};
    call.function = function;
    call.from = event.time;
    call.position = event.position;
    call.calls = event.get<std::uint64_t>(Attribute::calls, 1);
    call.span = event.number(Attribute::span);
    call.mpi_before = thread_->mpi;
    call.in_mpi = function->is_mpi();
    if (calls.size() > 1) {
        const auto& outer = calls[calls.size() - 2];
        call.regions_around = outer.regions_around + (outer.function->family > Family::callback ? 1 : 0);
        call.in_callback = outer.in_callback || outer.function->family == Family::callback;
        if (function->family == Family::region) call.in_mpi = outer.in_mpi;
    }
    consumer_.entered(*thread_);
}

void CallTracker::leave(const Event& event, RegionId /*region*/) {
    auto& calls = thread_->calls;
    if (calls.empty()) return;
    advance(event.time);
    consumer_.left(*thread_, event);
    const auto& call = calls.back();
    if (call.function->is(trait::polls)) note_polls(call, event.time);
    if (call.function->is(trait::starts_mpi) && thread_->number == 0 && !std::exchange(has_started_, true))
        thread_->before_run += thread_->useful();
    const auto nested = call.function->family == Family::region
                            ? call.nested
                            : thread_->now - std::min(period_.clip(call.from), thread_->now);
    calls.pop_back();
    if (!calls.empty()) calls.back().nested += nested;
}

void CallTracker::note_polls(const OpenCall& polls, Ticks left) {
    if (polls.calls > 1) {
        const auto between = polls.span - std::min(polls.span, left - polls.from);
        if (between / polls.calls <= microsecond_) spin(polls.from, polls.from, polls.from + polls.span);
    } else if (polls.function->family == Family::p2p && spins_at(polls.from)) {
        // The spin goes on through the probe that ends it, into the receive.
        spin(polls.from, polls.from, left);
    }
}

// The trace does not say in which pauses the thread slept. Where it also worked, the work is taken to come
// first, as it would if it were all done before a Wait.
void CallTracker::note_sleep(const Event& event, Ticks slept) {
    const auto until = event.time + event.number(Attribute::span);
    const auto idle_from = until - std::min(slept, until - event.time);
    spin(idle_from - std::min(idle_from, event.number(Attribute::in_mpi)), idle_from, until);
}

void CallTracker::spin(Ticks from, Ticks idle_from, Ticks until) {
    if (!spins_at(from)) {
        thread_->spin_from = from;
        thread_->idle_from = idle_from;
    }
    thread_->spin_until = std::max(thread_->spin_until, until);
}

// A pause among untimed polls can come to lie between the spin and the test that ends it.
bool CallTracker::spins_at(Ticks time) const {
    const auto slack = 10 * microsecond_ + (thread_->spin_until - thread_->spin_from) / 8;
    return thread_->spin_until > 0 && time <= thread_->spin_until + slack;
}

const OpenCall& CallTracker::call_at(const Event& event) {
    if (!thread_->calls.empty()) return thread_->calls.back();
    outside_.from = event.time;
    outside_.mpi_before = thread_->mpi;
    return outside_;
}

void CallTracker::created(const Event& event, HandleKind kind, std::uint64_t id) {
    const auto& call = call_at(event);
    // A request's operation starts before its handle exists.
    auto& handle = handles_[trace::mix(0, id)];
    handle.id = id;
    handle.kind = kind;
    handle.has_lifecycle = true;
    handle.traits = call.function->traits;
    handle.maker = call.id;
    handle.made = event.time;
    if (kind == HandleKind::request && !handle.active && !call.function->is(trait::persistent))
        activate(handle, call);
    consumer_.made(*thread_, event, handle);
    if (released_early_.find(trace::mix(0, id)) == nullptr) return;
    released_early_.erase(trace::mix(0, id));
    release(event, handle);
}

void CallTracker::released(const Event& event, HandleKind /*kind*/, std::uint64_t id) {
    if (auto* handle = find(id)) return release(event, *handle);
    if (threads_.size() > 1) released_early_[trace::mix(0, id)] = true;
}

void CallTracker::release(const Event& event, TrackedHandle& handle) {
    if (handle.active) {
        advance(event.time);
        consumer_.request_completed(*thread_, event, handle);
    }
    if (handle.has_lifecycle) consumer_.released(event, handle);
    handles_.erase(trace::mix(0, handle.id));
}

void CallTracker::activate(TrackedHandle& request, const OpenCall& call) {
    request.active = true;
    request.started = period_.clip(call.from);
    request.thread = thread_;
    request.mpi_before = call.mpi_before;
}

CallTracker::TrackedHandle& CallTracker::start_request(const Event& event, std::uint64_t id) {
    const auto& call = call_at(event);
    auto& request = handles_[trace::mix(0, id)];
    if (!request.has_lifecycle) {
        request.id = id;
        request.traits = call.function->traits;
        request.maker = call.id;
    }
    activate(request, call);
    return request;
}

void CallTracker::complete_request(const Event& event, TrackedHandle& request) {
    advance(event.time);
    consumer_.request_completed(*thread_, event, request);
    request.active = false;
    request.slot = no_slot;
    if (!request.has_lifecycle) handles_.erase(trace::mix(0, request.id));
}

}  // namespace mpitrace::analyzer::replay
