// A short way for the commonest call of all: the test of one request, again, and again in vain.
//
// It records what the full way would. A loop that works between its tests loses much more than their own
// time, since the processor no longer reaches the next memory access while it waits for the last.
#pragma once

#include <climits>
#include <tuple>

#include "intercept/record/requests.hpp"

namespace mpitrace::intercept {

/// To be called after a test of one request. A spin starts with a batch of untimed polls, so
/// that a loop over several calls or requests seldom pays for trying.
inline void try_spin(const Function& called, trace::Anchor anchor, const void* variable) {
    auto* const caller = Thread::in_application();
    if (caller == nullptr || !caller->events.polls.batch_begins() || !caller->solitude.lasts() ||
        caller->state.callback != nullptr)
        return;
    auto& thread = *caller;
    thread.go_inside();
    const auto request = request_at(variable);
    const auto* stack = &thread.stacks.latest(anchor);
    const auto* value = thread.find(HandleKind::request, request);
    auto* holder = value != nullptr ? value->latest() : nullptr;
    // The count of its tests must have begun, and be far from its limit.
    if (stack->is_at(anchor, index_of(called.id)) && !stack->value->partial && holder != nullptr &&
        holder->has(flag::active) && holder->times(Step::tested) - 1 < UINT32_MAX - UINT16_MAX) {
        thread.spin = {stack,           request, holder, holder->id, &holder->place_of(Step::tested).count,
                       stack->value->id};
        thread.state.call.site = stack->value;
    }
    thread.go_outside();
}

/// Returns false if the test has to be timed, or a signal handler has just ended the spin.
[[gnu::always_inline]] inline bool begin_spinning_test(Thread& thread) {
    thread.go_inside();
    if (likely(thread.events.polls.begin_untimed(thread.spin.site))) return true;
    thread.go_outside();
    return false;
}

/// One test of a spin, once its poll has begun. `Form` knows the arguments.
template <class Form, class... Arguments>
class SpinningTest {
public:
    [[gnu::always_inline]] static int run(Thread& thread, int (*real)(Arguments...), const void* request,
                                          Arguments... given) {
        mpi::StatusRoom own_status;
        SpinningTest test(thread, request, given...);
        if (is_ignored(test.status())) test.status() = own_status.status();
        const int code = test.code_ = std::apply(real, test.arguments_);
        // After a callback the poll is no longer untimed.
        if (likely(code == mpi::success) && likely(!Form::found(given...)) &&
            thread.events.polls.fold_untimed()) {
            auto& tests = *thread.spin.tests;
            trace::poke(tests, trace::peek(tests) + 1);
            thread.go_outside();
            test.request_ = nullptr;
        }
        return code;
    }

    SpinningTest(const SpinningTest&) = delete;
    SpinningTest& operator=(const SpinningTest&) = delete;
    /// Any other outcome is settled the full way, also an exception from an error handler.
    [[gnu::always_inline]] ~SpinningTest() {
        if (request_ == nullptr) return;
        std::apply([&](auto... given) { settle(thread_, request_, before_, code_, status(), given...); },
                   arguments_);
    }

private:
    static constexpr int thrown = INT_MIN;  ///< No MPI has such a code.

    SpinningTest(Thread& thread, const void* request, Arguments... given)
        : thread_(thread), request_(request), before_(request_at(request)), arguments_(given...) {}

    mpi::Status*& status() { return std::get<sizeof...(Arguments) - 1>(arguments_); }

    /// Static, so that the test can stay in registers.
    [[gnu::noinline]] static void settle(Thread& thread, const void* request, std::uint64_t before, int code,
                                         const mpi::Status* filled, Arguments... given) {
        CallScope call(thread, *thread.state.call.site);
        if (code != thrown) call.returned(code);
        const Requests variable{HandleKind::request, request, reinterpret_cast<Word>(request),
                                size_of(HandleKind::request)};
        Scratch<Holder*> holders;
        RequestClaims claims(call, variable, 1, holders, &before);
        if (code != thrown && (code != mpi::success || Form::found(given...)))
            Form::settle(claims, code, filled, given...);
    }

    Thread& thread_;
    const void* request_;  ///< Null once there is nothing to settle.
    std::uint64_t before_;
    std::tuple<Arguments...> arguments_;
    int code_ = thrown;
};

}  // namespace mpitrace::intercept
