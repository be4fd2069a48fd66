// A short way for the commonest call of all: the test of one request, again, and again in vain.
//
// It records what the full way would. A loop that works between its tests loses much more than their own
// time, since the processor no longer reaches the next memory access while it waits for the last.
#pragma once

#include <climits>
#include <tuple>

#include "intercept/requests.hpp"

namespace mpitrace::intercept {

/// To be called after a usual test of one request. A spin starts with a batch of untimed polls, so that a
/// loop over several calls or requests seldom pays for trying.
inline void try_spin(Thread& thread, trace::Anchor anchor, const MPI_Request* variable) {
    if (!thread.events.polls.batch_begins()) return;
    const auto request = value_of(*variable);
    const auto* stack = thread.stacks.latest(anchor);
    const auto* value = thread.find(HandleKind::request, request);
    auto* holder = value != nullptr ? value->latest() : nullptr;
    // The count of its tests must have begun, and be far from its limit.
    if (stack == nullptr || stack->value != thread.state.call.site || holder == nullptr ||
        !holder->has(flag::active) || holder->times(Step::tested) - 1 >= UINT32_MAX - UINT16_MAX) {
        return;
    }
    thread.spin = {stack, request, holder, holder->id, stack->value->id};
}

/// One test of a spin, once its poll has begun. `Form` knows the arguments.
template <class Form, class... Arguments>
class SpinningTest {
public:
    [[gnu::always_inline]] static int run(Thread& thread, int (*real)(Arguments...), MPI_Request* request,
                                          Arguments... given) {
        MPI_Status own_status;
        SpinningTest test{thread, request, *request, {given...}};
        if (status(test.arguments) == MPI_STATUSES_IGNORE) status(test.arguments) = &own_status;
        thread.state.inside = true;
        const int code = std::apply(real, test.arguments);
        // After a callback the poll is no longer untimed.
        if (likely(code == MPI_SUCCESS) && likely(!Form::found(given...)) &&
            thread.events.polls.fold_untimed()) {
            auto& tests = thread.spin.holder->history[index_of(Step::tested)].count;
            trace::poke(tests, trace::peek(tests) + 1);
            thread.state.inside = false;
            test.request = nullptr;
        }
        test.code = code;
        return code;
    }

    /// Also when an error handler throws an exception through the call.
    [[gnu::always_inline]] ~SpinningTest() {
        if (request != nullptr)
            std::apply(
                [&](auto... each) { settle(thread, request, before, code, status(arguments), each...); },
                arguments);
    }

    static constexpr int thrown = INT_MIN;  ///< No MPI has such a code.

    Thread& thread;
    MPI_Request* request;
    MPI_Request before;
    std::tuple<Arguments...> arguments;
    int code = thrown;

private:
    static MPI_Status*& status(std::tuple<Arguments...>& all) {
        return std::get<sizeof...(Arguments) - 1>(all);
    }

    [[gnu::noinline]] static void settle(Thread& thread, MPI_Request* request, MPI_Request before, int code,
                                         const MPI_Status* filled, Arguments... given) {
        CallScope call(thread, *thread.state.call.site);
        if (code != thrown) call.returned(code);
        Scratch<Holder*> holders;
        RequestClaims claims(
            call, {HandleKind::request, request, reinterpret_cast<Word>(request), sizeof(MPI_Request)}, 1,
            holders, &before);
        if (code != thrown && (code != MPI_SUCCESS || Form::found(given...)))
            Form::settle(claims, code, filled, given...);
    }
};

}  // namespace mpitrace::intercept
