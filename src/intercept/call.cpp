#include "intercept/call.hpp"

namespace mpitrace::intercept {

Site& Call::begin_unusually(Thread& thread, const Function& called, trace::Anchor anchor) {
    auto& state = thread.state;
    const auto* named = &called;
    if (state.fortran != nullptr) {
        state.fortran->recorded = true;
        anchor = state.fortran->anchor;
        named = &function(state.fortran->function);
    }
    auto& site = site_at(thread, anchor, *named, index_of(named->id), state.callback);
    state.call.hidden = state.hidden || !Recorder::timeline_has(called.family);
    if (Recorder::finalized() && !called.outlives_finalize)
        report_misuse({Misuse::call_after_finalize, {}, &site});
    return site;
}

void Call::finish_unusually(Call call) {
    auto& state = call.thread.state;
    auto& events = call.thread.events;
    // An error handler has thrown an exception.
    if (!call.returned_) {
        call.unfold();
        events.fail(Recorder::now());
    }
    if (call.is_folding()) {
        state.call.hidden ? events.polls.end() : events.fold_poll(Recorder::now);
    } else if (state.call.hidden) {
        events.rewind(state.call.before);
    }
    state.call.site = nullptr;
    state.call.hidden = false;
    state.inside = state.fortran != nullptr;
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
}

// Takes back what the call set out to do, if this error means that it did nothing.
void Call::retract(Thread& thread, int code) {
    const auto entered = thread.state.call.entered;
    if (entered == 0 || !recorder().active()) return;
    // A receive that was too small has still taken its message, and the rest of the call has been done.
    if (error_class(code) != MPI_ERR_TRUNCATE) thread.events.rewind({entered, thread.events.mark().time});
}

void Call::yield_to_callback(Thread& thread, const int* code) {
    write_unfolded(thread, Recorder::now());
    if (code != nullptr) retract(thread, *code);
    thread.state.call.entered = 0;
}

}  // namespace mpitrace::intercept
