#include "intercept/record/callback_scope.hpp"

#include "intercept/process/linkage.hpp"
#include "intercept/record/requests.hpp"

namespace mpitrace::intercept {
namespace {

Site* call_site_of(const Thread::State& state) { return state.inside ? state.call.site : nullptr; }

const Site& callback_site(Thread& thread, std::string_view name, const void* function, const Site* caller) {
    auto*& site =
        thread
            .callback_sites[trace::mix(trace::peek(trace::unloadings), reinterpret_cast<Word>(function),
                                       reinterpret_cast<Word>(name.data()), reinterpret_cast<Word>(caller))];
    if (site == nullptr) site = &thread.rank.sites.of_callback({name, Family::callback}, function, caller);
    return *site;
}

// After a jump the call's variables may be gone, so what MPI has done to them is read before the handler
// runs. A handle that MPI has released leaves the ledger, and any other is free for the next call to claim.
std::vector<Value*> lend_claims(Thread& thread, const Thread::Claims& claims,
                                std::vector<Holder*>& released) {
    std::vector<Value*> lent(claims.holders.size());
    for (std::size_t index = 0; index < lent.size(); ++index) {
        auto*& holder = claims.holders[index];
        if (holder == nullptr) continue;
        if (claims.variables[index].value() != holder->value) {
            trace::publish(holder->type, trace::CellType::vacant);
            released.push_back(holder);
            continue;
        }
        lent[index] = holder->held;
        holder->failed = true;
        restore(thread, *holder);
        holder = nullptr;
    }
    return lent;
}

void take_claims_back(Thread& thread, const Thread::Claims& claims, std::span<Value* const> lent,
                      bool was_left) {
    for (std::size_t index = 0; index < lent.size(); ++index) {
        auto*& holder = claims.holders[index];
        if (holder != nullptr) {
            was_left ? void(holder = nullptr) : trace::Journal::show(*holder);
        } else if (lent[index] != nullptr && claims.variables[index].value() == lent[index]->number) {
            holder = claim_from(thread, *lent[index], claims.variables[index].address);
        }
    }
}

Thread::OpenCallback end_innermost(Thread& thread) {
    auto callback = std::move(thread.callbacks.back());
    thread.callbacks.pop_back();
    const auto time = Recorder::now();
    thread.events.flush_runs(time);
    thread.events.leave(time);
    if (callback.hidden) thread.events.rewind(callback.before);
    return callback;
}

void leave_innermost(Thread& thread) {
    const auto callback = end_innermost(thread);
    const auto& outer = callback.outer;
    if (!callback.handles_error) ++thread.rank.threads.unreturned_callbacks;
    if (auto* site = call_site_of(outer)) {
        thread.state = outer;
        thread.state.fortran = nullptr;
        CallScope call(thread, *site, callback.handles_error);
        for (auto* holder : callback.released) release_after_error(call, *holder);
    }
    thread.state = {true, outer.hidden, {}, nullptr, outer.callback};
}

}  // namespace

CallbackScope::CallbackScope(Thread& thread, std::string_view name, const void* function, const int* error)
    : thread_(thread),
      outer_(thread.state),
      number_(++thread.callbacks_begun),
      handles_error_(error != nullptr) {
    thread.go_inside();
    thread.spin.site = trace::SiteId::none;
    const auto* caller = call_site_of(outer_);
    std::vector<Holder*> released;
    if (caller != nullptr) {
        Call::yield_to_callback(thread, error);
        outer_ = thread.state;
        if (handles_error_) lent_ = lend_claims(thread, outer_.call.claims, released);
    }
    const auto& site = callback_site(thread, name, function, caller);
    const bool hidden = caller != nullptr
                            ? outer_.call.hidden
                            : outer_.hidden || !thread.rank.recorder.timeline_has(Family::callback);
    const auto time = Recorder::now();
    thread.events.flush_runs(time);
    thread.callbacks.push_back(
        {this, number_, outer_, thread.events.mark(), hidden, handles_error_, std::move(released)});
    thread.events.enter(site.id, time);
    thread.state = {true, hidden, {}, nullptr, &site};
    thread.go_outside();
}

CallbackScope::~CallbackScope() {
    if (const auto* here = Thread::current(); here != &thread_) [[unlikely]] {
        if (here != nullptr) thread_.rank.recorder.journal().stop("a callback has moved to another thread");
        return;
    }
    thread_.go_inside();
    auto& open = thread_.callbacks;
    const auto is_this = [&](const auto& callback) { return callback.number == number_; };
    const bool was_left = std::none_of(open.rbegin(), open.rend(), is_this);
    while (!open.empty() && !is_this(open.back())) leave_innermost(thread_);
    was_left ? resume_call() : void(end_innermost(thread_));
    take_claims_back(thread_, outer_.call.claims, lent_, was_left);
    const bool inside = std::exchange(outer_.inside, true);
    thread_.state = outer_;
    thread_.go_outside(inside);
}

void CallbackScope::resume_call() {
    if (!handles_error_) --thread_.rank.threads.unreturned_callbacks;
    outer_.callback = nullptr;
    outer_.hidden = false;
    const auto* site = call_site_of(outer_);
    if (site == nullptr) return;
    const auto time = Recorder::now();
    thread_.events.flush_runs(time);
    outer_.call.before = thread_.events.mark();
    thread_.events.enter(site->id, time);
}

void end_left_callbacks(Thread& thread, trace::Anchor anchor) {
    const auto enclosing = thread.enclosing_frames.find(
        anchor, 0, [](const auto& trace) { return trace.own_frame.value_or(trace::FrameExtent{}); });
    auto* const fortran = thread.state.fortran;
    while (!thread.callbacks.empty() && !enclosing.contains(thread.callbacks.back().scope))
        leave_innermost(thread);
    thread.state.fortran = fortran;
}

// It may have interrupted any work on the thread, so it uses none of the thread's caches but one of single
// words.
void check_inner_call(const Function& called, trace::Anchor anchor) {
    auto* thread = Thread::current();
    // With these a signal handler ends the job, which is inconclusive in any case.
    if (thread == nullptr || called.id == FunctionId::MPI_Abort_ || called.id == FunctionId::MPI_Finalize_)
        return;
    auto& known =
        thread->inner_callers[reinterpret_cast<Word>(anchor.return_address) % thread->inner_callers.size()];
    if (known == anchor.return_address) return;
    if (const auto module = trace::module_at(anchor.return_address);
        !module || !is_part_of_mpi(module->name)) {
        if (const auto trace = trace::unwind(anchor); trace.in_signal_handler || !trace.own_frame) {
            return thread->rank.recorder.journal().stop(
                std::string(called.name) +
                (trace.in_signal_handler ? " was called by a signal handler that interrupted an MPI call"
                                         : " was called after a jump out of an MPI call"));
        }
    }
    known = anchor.return_address;
}

}  // namespace mpitrace::intercept
