#include "intercept/rank/contexts.hpp"

namespace mpitrace::intercept {

Context* Contexts::add(Context description) {
    if (trace::peek(last_id_) >= limit::definitions && !recorder_.sums())
        recorder_.close_timeline("there are too many communicators");
    if (!recorder_.timeline_closed()) recorder_.journal().spend(sizeof(Context) / 4);
    const std::lock_guard lock(mutex_);
    auto* context =
        spare_ != nullptr ? std::exchange(spare_, spare_->next_spare) : &recorder_.journal().add<Context>();
    description.type = trace::CellType::vacant;
    description.size = context->size;
    if (description.id == trace::ContextId::none)
        description.id = trace::ContextId{trace::increment(last_id_)};
    description.live = 1;
    // The last calls, which MPITRACE_MODE=profile keeps, mostly use those that were made first.
    constexpr std::uint32_t kept_for_last_calls = 1024;
    description.shown = !recorder_.timeline_closed() ||
                        (recorder_.journal().cut() == 0 && index_of(description.id) <= kept_for_last_calls);
    *context = description;
    trace::Journal::show(*context);
    return context;
}

void Contexts::close(Context& context) {
    context.live = 0;
    if (context.shown) return;
    trace::publish(context.type, trace::CellType::vacant);
    const std::lock_guard lock(mutex_);
    context.next_spare = std::exchange(spare_, &context);
}

std::uint64_t Contexts::count_with(std::uint64_t members) {
    const std::lock_guard lock(mutex_);
    return ++made_by_members_[members];
}

void Contexts::add_session(std::uint64_t session) {
    const std::lock_guard lock(mutex_);
    sessions_.push_back(session);
}

void Contexts::remove_session(std::uint64_t session) {
    const std::lock_guard lock(mutex_);
    std::erase(sessions_, session);
}

std::optional<std::uint64_t> Contexts::any_session() {
    const std::lock_guard lock(mutex_);
    return sessions_.empty() ? std::nullopt : std::optional(sessions_.back());
}

}  // namespace mpitrace::intercept
