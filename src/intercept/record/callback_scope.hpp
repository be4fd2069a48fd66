// The time that MPI spends in a callback, which need not end in order, or at all.
//
// An error handler can jump away, and a fiber can yield. Nothing announces that, but the stack of the
// thread's next call no longer leads through the callback. The callback has then been *left*, and its call
// ends in the timeline. If it returns after all, the rest of the call is written as a second one.
#pragma once

#include "intercept/rank/thread.hpp"

namespace mpitrace::intercept {

/// The thread is back in the application's code while this lives.
class CallbackScope {
public:
    /// `error` is the code that an error handler is given, and null for any other callback.
    CallbackScope(Thread& thread, std::string_view name, const void* function, const int* error);
    CallbackScope(const CallbackScope&) = delete;
    CallbackScope& operator=(const CallbackScope&) = delete;
    ~CallbackScope();

private:
    void resume_call();

    Thread& thread_;
    Thread::State outer_;
    std::uint64_t number_;
    bool handles_error_;
    /// For each claim of the call, the value of a handle that it has given back for the while.
    std::vector<Value*> lent_;
};

/// Ends the thread's callbacks that a call from `anchor` is not in.
void end_left_callbacks(Thread& thread, trace::Anchor anchor);

/// For a call that comes while the thread is inside MPI, and so goes unrecorded. Unless it is MPI's own, the
/// recording ends: a signal handler has interrupted the call before, or jumped out of it.
void check_inner_call(const Function& called, trace::Anchor anchor);

}  // namespace mpitrace::intercept
