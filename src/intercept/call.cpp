#include "intercept/call.hpp"

namespace mpitrace::intercept {

Site& indirect_caller_of(Thread& thread, const Function& called, trace::Anchor anchor) {
    const auto* named = &called;
    if (auto* fortran = thread.state.fortran) {
        fortran->recorded = true;
        anchor = fortran->anchor;
        named = &function(fortran->function);
    }
    return site_at(thread, anchor, {named->name, named->family, named->role}, index_of(named->id));
}

Site& site_at(Thread& thread, trace::Anchor anchor, SiteName name, std::uint64_t purpose) {
    const auto* callback = thread.state.callback;
    if (callback != nullptr) purpose = trace::mix(purpose, callback->id);
    auto& site = *thread.stacks.find(anchor, purpose,
                                     [&](const auto& trace) { return &site_of_call(name, trace, callback); });
    return site.partial ? complete_site(name, site, thread.python_sites) : site;
}

void Call::finish_unusually() {
    // An error handler has thrown an exception.
    if (!returned_) [[unlikely]] {
        retractable_ = false;
        returned(MPI_ERR_OTHER);
    }
    if (!on_timeline_) thread.events.rewind(before_);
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
