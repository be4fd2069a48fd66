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
        : fast_(other.fast_),
          folds_(other.folds_),
          returned_(other.returned_),
          anchor_(other.anchor_),
          thread(other.thread),
          site(other.site),
          context(other.context) {}
    Call& operator=(const Call&) = delete;
    ~Call() = default;

    /// To be called as soon as MPI returns.
    void returned(int code) {
        if (code != mpi::success) [[unlikely]] {
            write_failure(thread, code, now());
        } else if (!is_folding()) {
            thread.events.leave(now());
        }
        returned_ = true;
    }
    /// Gives a call that would be folded a place of its own in the timeline.
    void unfold() {
        if (!is_folding()) return;
        const auto time = now();
        write_unfolded(thread, time);
        if (returned_) thread.events.leave(time);
    }

    template <class Record>
    void put(Record record) {
        unfold();
        thread.events.put(record);
    }

    [[nodiscard]] Caller caller() const {
        return {thread, site, fortran() != nullptr ? fortran()->anchor : anchor_};
    }
    [[nodiscard]] Rank& rank() const { return thread.rank; }
    [[nodiscard]] Recorder& recorder() const { return thread.rank.recorder; }
    [[nodiscard]] Values& values() const { return thread.rank.values; }

    [[nodiscard]] bool is_folding() const { return folds_ && thread.events.polls.under_way(); }
    [[nodiscard]] bool on_timeline() const { return fast_ || !thread.state.call.hidden; }
    /// No other thread can be working on handles of this kind.
    [[nodiscard]] bool is_serial(HandleKind kind) const {
        return kind == HandleKind::request && (fast_ || recorder().requests_are_serial());
    }
    /// Null unless it came through a Fortran binding.
    [[nodiscard]] const FortranCall* fortran() const { return fast_ ? nullptr : thread.state.fortran; }
    /// Of its return, or of its entry before that. It must not be folding.
    [[nodiscard]] std::uint64_t time() const { return thread.events.mark().time; }
    [[nodiscard]] bool ran_callbacks() const { return thread.state.call.entered == 0; }

    /// An error handler may jump out of it, so its claims are made first, and are known to the thread.
    [[nodiscard]] bool may_be_left() const { return !fast_ && recorder().has_error_handlers(); }

    /// Application code is about to run inside the thread's call: an error handler, if there is a `code`.
    static void yield_to_callback(Thread& thread, const int* code);

private:
    friend class CallScope;

    Call(Thread& caller, const Function& function, trace::Anchor anchor, bool fast);
    Call(Thread& caller, Site& begun, bool spins)
        : fast_(spins), folds_(spins), thread(caller), site(begun) {}
    [[nodiscard]] std::uint64_t now() const { return fast_ ? trace::Clock::counter() : Recorder::now(); }
    void finish();

    static Site& begin(Thread& thread, const Function& called, trace::Anchor anchor, bool fast);
    [[gnu::cold]] static void check_phase(Thread& thread, const Function& called, const Site& site);
    static void write_entry(Thread& thread, trace::SiteId site, std::uint64_t time, bool hidden);
    static void write_unfolded(Thread& thread, std::uint64_t time);
    static void write_failure(Thread& thread, int code, std::uint64_t time);
    /// An error handler has thrown an exception through the call.
    static void write_exception(Thread& thread);
    static void retract(Thread& thread, int code);

    bool fast_;  ///< See Thread::on_fast_path.
    bool folds_;
    bool returned_ = false;
    trace::Anchor anchor_;

public:
    Thread& thread;
    Site& site;
    /// The first communicator, window or file among the arguments, if it is one that the trace defines.
    Context* context = nullptr;
};

/// Whether the call comes before MPI_Init or after MPI_Finalize, and may not.
bool is_untimely(Recorder& recorder, const Function& called);

/// A call from its entry to its last result. While it lives, the thread is inside MPI.
///
/// A call that the timeline leaves out is recorded too, and taken back when it ends: if the process dies
/// inside it, the journal says where.
class CallScope : public Call {
public:
    CallScope(Thread& caller, const Function& function, trace::Anchor anchor, bool fast = false)
        : Call(caller, function, anchor, fast) {}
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
    return *thread.stacks.search(anchor, purpose, [&](const auto& trace) {
        return &thread.rank.sites.of_call(name, trace, callback);
    });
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

inline Site& Call::begin(Thread& thread, const Function& called, trace::Anchor anchor, bool fast) {
    auto& state = thread.state;
    thread.go_inside();
    if (fast) return site_at(thread, anchor, called, index_of(called.id), nullptr);
    const auto* named = &called;
    if (state.fortran != nullptr) {
        state.fortran->recorded = true;
        anchor = state.fortran->anchor;
        named = &state.fortran->function;
    }
    if (state.callback != nullptr) end_left_callbacks(thread, anchor);
    auto& site = site_at(thread, anchor, *named, index_of(named->id), state.callback);
    state.call.hidden = state.hidden || !thread.rank.recorder.timeline_has(called.family);
    if (state.fortran != nullptr && thread.binding != nullptr) trace::poke(thread.binding->site, site.id);
    if (unlikely(!thread.rank.recorder.active())) check_phase(thread, called, site);
    return site;
}

inline Call::Call(Thread& caller, const Function& function, trace::Anchor anchor, bool fast)
    : fast_(fast),
      folds_(function.folds),
      anchor_(anchor),
      thread(caller),
      site(begin(caller, function, anchor, fast_)) {
    caller.state.call.site = &site;
    folds_ ? caller.events.polls.begin(site.id, [this] { return now(); })
           : write_entry(caller, site.id, now(), !on_timeline());
}

inline void Call::write_entry(Thread& thread, trace::SiteId site, std::uint64_t time, bool hidden) {
    auto& events = thread.events;
    events.flush_runs(time);
    if (hidden) thread.state.call.before = events.mark();
    events.enter(site, time);
    thread.state.call.entered = events.written();
}

inline void Call::finish() {
    auto& state = thread.state;
    if (!returned_) [[unlikely]] {
        write_exception(thread);
    }
    if (on_timeline()) {
        if (folds_) thread.events.fold_poll([this] { return now(); });
    } else {
        is_folding() ? thread.events.polls.end() : thread.events.rewind(state.call.before);
    }
    if (!fast_) {
        state.call.site = nullptr;
        state.call.hidden = false;
        state.call.claims.holders = {};
    }
    thread.go_outside(fortran() != nullptr);
}

}  // namespace mpitrace::intercept
