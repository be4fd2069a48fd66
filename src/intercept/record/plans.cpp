#include "intercept/record/plans.hpp"

namespace mpitrace::intercept {

Plan& keep_plan(Thread& thread, trace::ArgumentsKey key, Plan&& plan) {
    if (thread.plans.size() >= limit::arguments) {
        thread.plans.for_each([](const Plan* old) { delete old; });
        thread.plans = {};
    }
    auto*& place = thread.plans[plan.holds_again ? place_of(key) : 0];
    return place != nullptr ? *place = std::move(plan) : *(place = new Plan(std::move(plan)));
}

}  // namespace mpitrace::intercept
