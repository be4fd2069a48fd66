#include "replay/timeline_visitor.hpp"

namespace mpitrace::analyzer::timeline {

void TimelineVisitor::enter(const Event& event, RegionId region) {
    const auto* definition = definitions().regions.find(region);
    latest_ = std::max(latest_, event.time);
    calls_[current_thread()].push_back({{region, event.context()},
                                        definition != nullptr ? definition->family : Family::region,
                                        event.time,
                                        event.get<std::uint64_t>(Attribute::calls, 1)});
}

void TimelineVisitor::leave(const Event& event, RegionId /*region*/) {
    if (open_calls().empty()) return;
    const auto call = open_calls().back();
    calls_[current_thread()].pop_back();
    latest_ = std::max(latest_, event.time);
    call_ended(call, event);
}

// Other tools leave calls open when a job dies.
void TimelineVisitor::thread_ended() {
    Event end;
    end.time = latest_;
    end.set(static_cast<std::uint32_t>(Attribute::unfinished), 1);
    while (!open_calls().empty()) leave(end, RegionId::none);
}

void TimelineVisitor::created(const Event& event, HandleKind kind, std::uint64_t handle) {
    const Lifetime lifetime{kind, handle, open_calls().empty() ? CallId{} : open_calls().back().id,
                            event.time};
    handle_made(lifetime);
    if (const auto release = released_early_.extract(handle))
        return handle_released(lifetime, std::max(release.mapped(), event.time));
    live_.emplace(handle, lifetime);
}

void TimelineVisitor::released(const Event& event, HandleKind /*kind*/, std::uint64_t handle) {
    if (const auto entry = live_.extract(handle))
        return handle_released(entry.mapped(), std::max(event.time, entry.mapped().made));
    if (thread_count() > 1) released_early_.emplace(handle, event.time);
}

}  // namespace mpitrace::analyzer::timeline
