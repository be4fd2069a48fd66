#include "intercept/checks/threads.hpp"

namespace mpitrace::intercept::checks {
namespace {

/// Null if there is none. An error handler can jump out of a call, which then seems to go on.
const Site* call_under_way(const Thread* thread) {
    return thread != nullptr && !thread->rank.recorder.has_error_handlers() ? trace::peek(thread->calling)
                                                                            : nullptr;
}

}  // namespace

void check_thread(Thread& thread, const Site& site) {
    auto& threads = thread.rank.threads;
    // MPI can run a callback on a thread of its own.
    if (threads.main == nullptr || thread.state.callback != nullptr) return;
    if (threads.level < abi.thread_serialized && threads.main != &thread) {
        return blame(thread, {Misuse::thread_level, {}, &site},
                     {"the level is ",
                      threads.level == abi.thread_single ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED",
                      ", but this is not the thread that started MPI"},
                     "make the call on that thread, or ask MPI_Init_thread for MPI_THREAD_SERIALIZED or "
                     "MPI_THREAD_MULTIPLE, and look at what it provides");
    }
    if (const auto* other = call_under_way(threads.caller.exchange(&thread))) {
        blame(thread, {Misuse::thread_level, {}, &site, other},
              {"the level is MPI_THREAD_SERIALIZED, but another thread is in a call"},
              "let one thread at a time call MPI, or ask MPI_Init_thread for MPI_THREAD_MULTIPLE");
    }
}

void check_finalizing_thread(const Arguments& call) {
    auto& [thread, site, anchor] = call.caller;
    const auto& threads = thread.rank.threads;
    // At the lower levels, the rule for all calls says as much.
    if (threads.main == nullptr || threads.level < abi.thread_serialized) return;
    if (threads.main != &thread) {
        blame(thread, {Misuse::thread_level, {}, &site}, {"this is not the thread that started MPI"},
              "call MPI_Finalize on the thread that called MPI_Init_thread");
    }
    if (threads.level != abi.thread_multiple) return;
    for (const auto* other : std::span(threads.all).first(threads.count)) {
        if (const auto* busy = other != &thread ? call_under_way(other) : nullptr) {
            blame(thread, {Misuse::thread_level, {}, &site, busy}, {"another thread is still in a call"},
                  "join the threads that call MPI before MPI_Finalize");
        }
    }
}

}  // namespace mpitrace::intercept::checks
