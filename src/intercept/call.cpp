#include "intercept/call.hpp"

#include "intercept/misuse.hpp"

namespace mpitrace::intercept {
namespace {

[[gnu::always_inline]] inline Site& find_site(Thread& thread, trace::Anchor anchor, SiteName name,
                                              std::uint64_t purpose) {
    const auto* callback = thread.state.callback;
    if (callback != nullptr) purpose = trace::mix(purpose, callback->id);
    return *thread.stacks.find(anchor, purpose,
                               [&](const auto& trace) { return &site_of_call(name, trace, callback); });
}

[[gnu::always_inline]] inline Site& caller_of(Thread& thread, const Function& called, trace::Anchor anchor) {
    const auto* named = &called;
    if (auto* fortran = thread.state.fortran) {
        fortran->recorded = true;
        anchor = fortran->anchor;
        named = &function(fortran->function);
    }
    return find_site(thread, anchor, {named->name, named->family, named->role}, index_of(named->id));
}

}  // namespace

Site& site_at(Thread& thread, trace::Anchor anchor, SiteName name, std::uint64_t purpose) {
    return find_site(thread, anchor, name, purpose);
}

Call::Call(Thread& caller, const Function& function, trace::Anchor anchor)
    : thread(caller),
      site(caller_of(caller, function, anchor)),
      entered_(recorder().now()),
      outer_(std::exchange(caller.state.call, this)),
      was_inside_(std::exchange(caller.state.inside, true)),
      on_timeline_(recorder().timeline_has(function.family) && !caller.state.hidden),
      folding_(function.folds) {
    if (folding_) {
        thread.events.begin_poll(site.id, entered_);
    } else {
        thread.events.flush_runs();
        before_ = thread.events.mark();
        thread.events.enter(site.id, entered_);
        after_entry_ = thread.events.mark();
    }
    if (recorder().finalized() && !function.outlives_finalize) [[unlikely]] {
        report_misuse({Misuse::call_after_finalize, {}, &site});
    }
}

Call::~Call() {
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
    thread.state.call = outer_;
    thread.state.inside = was_inside_;
}

void Call::returned(int code) {
    left_ = recorder().now();
    if (code != MPI_SUCCESS) [[unlikely]] {
        unfold();
        fail(code);
        thread.events.fail(left_);
    } else if (!folding_) {
        thread.events.leave(left_);
    }
    returned_ = true;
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
    thread.events.flush_runs();
    before_ = thread.events.mark();
    thread.events.enter(site.id, entered_);
    thread.events.end_poll();
    after_entry_ = thread.events.mark();
    if (returned_) thread.events.leave(left_);
}

}  // namespace mpitrace::intercept
