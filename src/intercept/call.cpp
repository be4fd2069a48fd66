#include "intercept/call.hpp"

#include "intercept/misuse.hpp"

namespace mpitrace::intercept {
namespace {

[[gnu::noinline]] Site& indirect_caller_of(Thread& thread, const Function& called, trace::Anchor anchor) {
    const auto* named = &called;
    if (auto* fortran = thread.state.fortran) {
        fortran->recorded = true;
        anchor = fortran->anchor;
        named = &function(fortran->function);
    }
    return site_at(thread, anchor, {named->name, named->family, named->role}, index_of(named->id));
}

[[gnu::always_inline]] inline Site& caller_of(Thread& thread, const Function& called, trace::Anchor anchor) {
    if (thread.state.fortran != nullptr || thread.state.callback != nullptr) [[unlikely]] {
        return indirect_caller_of(thread, called, anchor);
    }
    return *thread.stacks.find(anchor, index_of(called.id), [&called](const auto& trace) {
        return &site_of_call({called.name, called.family, called.role}, trace, nullptr);
    });
}

}  // namespace

Site& site_at(Thread& thread, trace::Anchor anchor, SiteName name, std::uint64_t purpose) {
    const auto* callback = thread.state.callback;
    if (callback != nullptr) purpose = trace::mix(purpose, callback->id);
    return *thread.stacks.find(anchor, purpose,
                               [&](const auto& trace) { return &site_of_call(name, trace, callback); });
}

// The clock is read first: that is slow, and the processor can confirm the stack meanwhile.
Call::Call(Thread& caller, const Function& function, trace::Anchor anchor)
    : entered_(recorder().now()),
      outer_(std::exchange(caller.state.call, this)),
      was_inside_(std::exchange(caller.state.inside, true)),
      on_timeline_(recorder().timeline_has(function.family) && !caller.state.hidden),
      folding_(function.folds),
      thread(caller),
      site(caller_of(caller, function, anchor)) {
    folding_ ? caller.events.begin_poll(site.id, entered_) : write_entry();
    if (recorder().finalized() && !function.outlives_finalize) [[unlikely]] {
        report_misuse({Misuse::call_after_finalize, {}, &site});
    }
}

inline void Call::write_entry() {
    auto& events = thread.events;
    events.flush_runs();
    if (!on_timeline_) before_ = events.mark();
    events.enter(site.id, entered_);
    after_entry_ = events.mark();
}

void Call::finish_unusually() {
    // An error handler has thrown an exception.
    if (!returned_) [[unlikely]] {
        retractable_ = false;
        returned(MPI_ERR_OTHER);
    }
    if (folding_) {
        if (on_timeline_) thread.events.fold(site.id, entered_, left_);
        thread.events.end_poll();
    } else if (!on_timeline_) {
        thread.events.rewind(before_);
    }
}

void Call::returned(int code) {
    left_ = recorder().now();
    if (code != MPI_SUCCESS) [[unlikely]] {
        write_failure(code);
    } else if (!folding_) {
        thread.events.leave(left_);
    }
    returned_ = true;
}

void Call::write_failure(int code) {
    unfold();
    fail(code);
    thread.events.fail(left_);
}

void Call::fail(int code) {
    if (folding_ || !retractable_ || !recorder().active()) return;
    // A receive that was too small has still taken its message, and the rest of the call has been done.
    if (error_class(code) != MPI_ERR_TRUNCATE) thread.events.rewind(after_entry_);
}

void Call::yield_to_callback() {
    unfold();
    retractable_ = false;
}

void Call::write_unfolded() {
    folding_ = false;
    write_entry();
    thread.events.end_poll();
    if (returned_) thread.events.leave(left_);
}

}  // namespace mpitrace::intercept
