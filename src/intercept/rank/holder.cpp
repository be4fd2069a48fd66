#include "intercept/rank/holder.hpp"

namespace mpitrace::intercept {

Details& Holder::add_details(trace::HandleId own_id, const trace::Transfer& moved) {
    if (details == nullptr) details = &made_at->journal->add<Details>();
    details->id = own_id;
    details->parent = {};
    details->members = 0;
    details->transfer = moved;
    details->history = {};
    details->own_context = nullptr;
    trace::Journal::show(*details);
    return *details;
}

trace::Occurrence& Holder::later_place_of(Step step) {
    if (!is_detailed()) {
        static constinit std::mutex mutex;
        const std::lock_guard lock(mutex);
        if (!is_detailed()) add_details(trace::peek(id), transfer());
        trace::publish(detailed, 1);
    }
    return details->history[index_of(step)];
}

}  // namespace mpitrace::intercept
