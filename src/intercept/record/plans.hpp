// A loop makes the same calls with the same arguments again and again. What follows from the arguments alone
// is worked out once, and kept as a plan. That includes their checks, so a call with a fault has no plan that
// is kept.
#pragma once

#include "intercept/record/transfers.hpp"

namespace mpitrace::intercept {

/// What is needed to record an operation. It must not be read once the call has been forwarded, since a
/// callback's calls can write over it.
struct Plan {
    trace::Outline outline;        ///< Of its request.
    event::ArgumentsId arguments;  ///< See arguments_for.
    bool holds_again;              ///< For any call at this site with these arguments.
    Context* context;
    OwnedOffer offer{};
    Origin origin;
    std::unique_ptr<KeptArguments> kept{};
};

template <Term Lasts>
Plan plan_of(Call& call, const Origin& origin, const auto&... details) {
    Plan plan{origin.outline(HandleKind::request), event::ArgumentsId::none, false, call.context, {}, origin};
    if constexpr (Lasts == Term::request) plan.origin.flags |= flag::active;
    const bool is_known = is_known_case(call, details...);
    if (!is_known) plan.offer = inspect(call, origin, Lasts, details...);
    if constexpr (Lasts == Term::starts) {
        plan.kept = std::make_unique<KeptArguments>(KeptArguments{
            key_of(origin.transfer, origin.flags, details...),
            arguments_of(origin.transfer, origin.flags, details...), origin.number, std::move(plan.offer)});
    } else {
        plan.arguments = arguments_for(call, origin, details...);
        plan.holds_again = is_known && call.context != nullptr && call.recorder().active();
    }
    return plan;
}

/// FlatMap goes by the low bits.
inline std::uint64_t place_of(trace::ArgumentsKey key) { return std::rotl(key.hash(), 32); }

/// Null unless the thread has kept one.
inline Plan* find_plan(Thread& thread, trace::ArgumentsKey key) {
    auto* const* found = thread.plans.find(place_of(key));
    return found != nullptr ? *found : nullptr;
}

/// Gives the plan a place until the thread makes its next one; or for longer, if it holds again.
Plan& keep_plan(Thread& thread, trace::ArgumentsKey key, Plan&& plan);

/// Before a blocking message or collective.
inline void begin_planned(Call& call, const Plan& plan) {
    call.thread.events.count_progress();
    start_defined(call, plan.origin, plan.arguments, trace::HandleId::none);
}

}  // namespace mpitrace::intercept
