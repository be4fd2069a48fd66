#pragma once

#include "intercept/abi/mpi.hpp"
#include "intercept/memory/residence.hpp"
#include "intercept/record/callback_scope.hpp"

namespace mpitrace::intercept {

namespace event = trace::event;

/// One MPI call of the application, as its behaviour sees it.
///
/// A frequent wrapper keeps this in registers, so long as nothing takes its address. That is why the rare
/// turns of those wrappers are given a copy, and why what a callback can change is in `Thread::State`.
class Call {
public:
    /// Field by field, since a copy of the whole would need the original in memory.
    Call(const Call& other)
        : folds_(other.folds_),
          returned_(other.returned_),
          anchor_(other.anchor_),
          thread(other.thread),
          site(other.site),
          context(other.context),
          hidden_(other.hidden_) {}
    Call& operator=(const Call&) = delete;
    ~Call() = default;

    /// To be called as soon as MPI returns.
    void returned(int code) {
        if (code != mpi::success) [[unlikely]] {
            write_failure(thread, code, now());
        } else if (!is_unwritten()) {
            thread.events.leave(hidden_ ? 0 : now());
        }
        returned_ = true;
    }
    /// Gives a call that would be folded a place of its own in the timeline.
    void unfold() {
        if (folds_ && !hidden_) write_at_last();
    }

    template <class Record>
    void put(Record record) {
        write_at_last();
        thread.events.put(record);
    }

    [[nodiscard]] Caller caller() const {
        return {thread, site, fortran() != nullptr ? fortran()->anchor : anchor_};
    }
    [[nodiscard]] Rank& rank() const { return thread.rank; }
    [[nodiscard]] Recorder& recorder() const { return thread.rank.recorder; }
    [[nodiscard]] Values& values() const { return thread.rank.values; }

    /// The events do not have it yet, and may never.
    [[nodiscard]] bool is_unwritten() const {
        return (folds_ || unlikely(hidden_)) && thread.events.polls.under_way();
    }
    [[nodiscard]] bool on_timeline() const { return likely(!hidden_); }
    /// Null unless it came through a Fortran binding.
    [[nodiscard]] const FortranCall* fortran() const { return thread.state.fortran; }
    /// Of its return; before that, or off the timeline, of its entry. It must not be about to be folded.
    [[nodiscard]] std::uint64_t time() const {
        return on_timeline() ? thread.events.mark().time : thread.events.polls.start();
    }
    [[nodiscard]] bool ran_callbacks() const { return thread.state.call.entered == 0; }

    /// An error handler may jump out of it, so its claims are made first, and are known to the thread.
    [[nodiscard]] bool may_be_left() const { return unlikely(recorder().has_error_handlers()); }

    /// Application code is about to run inside the thread's call: an error handler, if there is a `code`.
    static void yield_to_callback(Thread& thread, const int* code);

private:
    friend class CallScope;

    Call(Thread& caller, const Function& function, trace::Anchor anchor);
    Call(Thread& caller, Site& begun, bool spins)
        : folds_(spins), thread(caller), site(begun), hidden_(caller.state.call.hidden) {}
    static std::uint64_t now() { return Recorder::now(); }
    void write_at_last() {
        if (!is_unwritten()) return;
        const auto time = folds_ ? now() : thread.events.polls.start();
        write_unfolded(thread, time);
        if (returned_) thread.events.leave(time);
    }
    void finish();

    static Site& begin(Thread& thread, const Function& called, trace::Anchor anchor);
    static Site& begin_in_callback(Thread& thread, const Function& named, trace::Anchor anchor);
    [[gnu::cold]] static void check_phase(Thread& thread, const Function& called, const Site& site);
    static void write_entry(Thread& thread, trace::SiteId site, std::uint64_t time);
    static void write_unfolded(Thread& thread, std::uint64_t time);
    static void write_failure(Thread& thread, int code, std::uint64_t time);
    /// An error handler has thrown an exception through the call.
    static void write_exception(Thread& thread);
    static void retract(Thread& thread, int code);

    bool folds_;
    bool returned_ = false;
    trace::Anchor anchor_;

public:
    Thread& thread;
    Site& site;
    /// The first communicator, window or file among the arguments, if it is one that the trace defines.
    Context* context = nullptr;

private:
    bool hidden_;
};

/// Whether the call comes before MPI_Init or after MPI_Finalize, and may not.
bool is_untimely(Recorder& recorder, const Function& called);

/// A call from its entry to its last result. While it lives, the thread is inside MPI.
///
/// A call that the timeline leaves out is announced like a poll, so that the journal says where if the
/// process dies inside it. What it has to write is taken back when it ends.
class CallScope : public Call {
public:
    CallScope(Thread& caller, const Function& function, trace::Anchor anchor)
        : Call(caller, function, anchor) {}
    /// Takes over a test of the thread's spin, which is under way already.
    CallScope(Thread& caller, Site& spinning) : Call(caller, spinning, true) {}
    /// Takes over a call whose callback has been left, and ends it.
    CallScope(Thread& caller, Site& left, bool failed) : Call(caller, left, false) {
        failed ? caller.events.fail(now()) : caller.events.leave(now());
        returned_ = true;
    }
    CallScope(const CallScope&) = delete;
    CallScope& operator=(const CallScope&) = delete;
    ~CallScope() { finish(); }
};

[[gnu::noinline]] inline Site& search_site(Thread& thread, trace::Anchor anchor, const SiteName& name,
                                           std::uint64_t purpose, const Site* callback) {
    return *thread.stacks.search(
        anchor, purpose, [&](auto& trace) { return &thread.rank.sites.of_call(name, trace, callback); });
}

/// The site of the application's call at `anchor`. `purpose` tells apart the names that one stack can call.
[[gnu::always_inline]] inline Site& site_at(Thread& thread, trace::Anchor anchor, const SiteName& name,
                                            std::uint64_t purpose, const Site* callback) {
    thread.spin.site = trace::SiteId::none;
    if (callback != nullptr) purpose = trace::mix(purpose, callback->id);
    const auto& known = thread.stacks.latest(anchor);
    auto& site = likely(known.is_at(anchor, purpose)) ? *known.value
                                                      : search_site(thread, anchor, name, purpose, callback);
    if (site.partial) [[unlikely]] {
        return thread.rank.sites.complete(name, site, thread.python_sites);
    }
    return site;
}

inline Site& Call::begin(Thread& thread, const Function& called, trace::Anchor anchor) {
    auto& state = thread.state;
    thread.go_inside();
    const auto* named = &called;
    if (auto* const fortran = state.fortran; unlikely(fortran != nullptr)) {
        fortran->recorded = true;
        anchor = fortran->anchor;
        named = &fortran->function;
    }
    auto& site = likely(state.callback == nullptr)
                     ? site_at(thread, anchor, *named, index_of(named->id), nullptr)
                     : begin_in_callback(thread, *named, anchor);
    state.call.site = &site;
    if (const auto& recorder = thread.rank.recorder; unlikely(recorder.is_unusual(called.family))) {
        if (!recorder.timeline_has(called.family)) state.call.hidden = true;
        if (!recorder.active()) check_phase(thread, called, site);
    }
    return site;
}

inline Call::Call(Thread& caller, const Function& function, trace::Anchor anchor)
    : folds_(function.folds),
      anchor_(anchor),
      thread(caller),
      site(begin(caller, function, anchor)),
      hidden_(caller.state.call.hidden) {
    if (folds_) {
        caller.events.polls.begin(site.id, now);
        return;
    }
    const auto time = now();
    caller.events.flush_runs(time);
    on_timeline() ? write_entry(caller, site.id, time) : caller.events.polls.announce(site.id, time);
}

inline void Call::write_entry(Thread& thread, trace::SiteId site, std::uint64_t time) {
    thread.events.enter(site, time);
    thread.state.call.entered = thread.events.written();
}

inline void Call::finish() {
    auto& open = thread.state.call;
    if (!returned_) [[unlikely]] {
        write_exception(thread);
    }
    if (!on_timeline()) {
        thread.take_back_call();
    } else if (folds_) {
        thread.events.fold_poll(now);
    }
    open.site = nullptr;
    open.claims.holders = {};
    thread.go_outside(fortran() != nullptr);
}

}  // namespace mpitrace::intercept
