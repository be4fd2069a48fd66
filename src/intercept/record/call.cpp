#include "intercept/record/call.hpp"

#include "intercept/rank/blame.hpp"
#include "intercept/record/failures.hpp"

namespace mpitrace::intercept {

bool is_untimely(Recorder& recorder, const Function& called) {
    if (recorder.active() || is_allowed_anytime(called)) return false;
    if (recorder.finalized()) return true;
    // Handles are only numbers to a conversion, and no standard speaks for an extension.
    if (called.starts_mpi() || called.name.starts_with("MPIX_") ||
        called.meaning.find('2') != std::string_view::npos || called.meaning.ends_with("_toint") ||
        called.meaning.ends_with("_fromint"))
        return false;
    // MPI may have been started unseen. AMPI has started before the program does.
    int started = 0;
    PMPI(Initialized)(&started);
    return started == 0 && abi.running_rank == nullptr;
}

Site& Call::begin_in_callback(Thread& thread, const Function& named, trace::Anchor anchor) {
    end_left_callbacks(thread, anchor);
    thread.state.call.hidden = thread.state.hidden;
    return site_at(thread, anchor, named, index_of(named.id), thread.state.callback);
}

void Call::check_phase(Thread& thread, const Function& called, const Site& site) {
    auto& recorder = thread.rank.recorder;
    if (!is_untimely(recorder, called)) return;
    if (recorder.finalized()) return thread.rank.misuses.report({Misuse::call_after_finalize, {}, &site});
    if (recorder.checks() == Checks::off || thread.state.callback != nullptr) return;
    blame(thread, {Misuse::call_before_init, {}, &site}, {"neither MPI_Init nor a session had started MPI"},
          "make this call after MPI_Init; the constructors of static objects run before main");
    recorder.start_early();
}

void Call::write_exception(Thread& thread) {
    const auto time = Recorder::now();
    write_unfolded(thread, time);
    thread.events.fail(time);
}

void Call::write_unfolded(Thread& thread, std::uint64_t time) {
    auto& polls = thread.events.polls;
    if (!polls.under_way()) return;
    polls.catch_up(time);
    const auto start = polls.start();
    thread.events.flush_runs(start);
    thread.state.call.before = thread.events.mark();
    write_entry(thread, thread.state.call.site->id, start);
    polls.end();
}

void Call::write_failure(Thread& thread, int code, std::uint64_t time) {
    write_unfolded(thread, time);
    retract(thread, code);
    thread.events.fail(time);
    note_failure(thread, code);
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
