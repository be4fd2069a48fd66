#include "intercept/record/call.hpp"

#include "intercept/record/error_text.hpp"

namespace mpitrace::intercept {

void Call::write_exception(Thread& thread) {
    const auto time = Recorder::now();
    write_unfolded(thread, time);
    thread.events.fail(time);
}

void Call::write_unfolded(Thread& thread, std::uint64_t time) {
    auto& polls = thread.events.polls;
    if (!polls.under_way()) return;
    polls.catch_up(time);
    write_entry(thread, thread.state.call.site->id, polls.start(), thread.state.call.hidden);
    polls.end();
}

void Call::write_failure(Thread& thread, int code, std::uint64_t time) {
    write_unfolded(thread, time);
    retract(thread, code);
    thread.events.fail(time);
    if (!thread.state.call.hidden)
        thread.events.put(event::ErrorCode{code, error_text(thread.rank.recorder, code)});
}

// Takes back what the call set out to do, if this error means that it did nothing.
void Call::retract(Thread& thread, int code) {
    const auto entered = thread.state.call.entered;
    if (entered == 0 || !thread.rank.recorder.active()) return;
    // A receive that was too small has still taken its message, and the rest of the call has been done.
    if (error_class(code) != abi.err_truncate) thread.events.rewind({entered, thread.events.mark().time});
}

void Call::yield_to_callback(Thread& thread, const int* code) {
    write_unfolded(thread, Recorder::now());
    if (code != nullptr) retract(thread, *code);
    thread.state.call.entered = 0;
}

}  // namespace mpitrace::intercept
