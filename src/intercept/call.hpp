#pragma once

#include "intercept/misuse.hpp"
#include "intercept/mpi.hpp"
#include "intercept/thread.hpp"

namespace mpitrace::intercept {

namespace event = trace::event;
struct Context;

/// One MPI call of the application, from its entry to its last result. While it lives, the thread is inside
/// MPI.
///
/// A call that the timeline leaves out is recorded too, and taken back when it ends: if the process dies
/// inside it, the journal says where.
class Call {
public:
    Call(Thread& thread, const Function& function, trace::Anchor anchor);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
        if (folding_ && returned_) {
            if (on_timeline_) thread.events.fold(site.id, entered_, left_);
            thread.events.end_poll();
        } else if (!on_timeline_ || !returned_) [[unlikely]] {
            finish_unusually();
        }
        thread.state.call = outer_;
        thread.state.inside = was_inside_;
    }

    /// To be called as soon as MPI returns.
    void returned(int code);
    /// Takes back what the call set out to do, if this error means that it did nothing.
    void fail(int code);
    /// Gives a call that would be folded a place of its own in the timeline.
    void unfold() {
        if (folding_) write_unfolded();
    }

    template <class Record>
    void put(Record record) {
        unfold();
        thread.events.put(record);
    }

    [[nodiscard]] bool on_timeline() const { return on_timeline_; }
    /// Of its return, or of its entry before that.
    [[nodiscard]] std::uint64_t time() const { return returned_ ? left_ : entered_; }
    /// Application code is about to run inside the call.
    void yield_to_callback();

private:
    void write_entry();
    void write_unfolded();
    void write_failure(int code);
    void finish_unusually();

    std::uint64_t entered_;
    Call* outer_;
    bool was_inside_;
    bool on_timeline_;
    bool folding_;
    bool returned_ = false;
    bool retractable_ = true;
    // Set before they are read. Zeroing them as well would show in the cost of a call.
    std::uint64_t left_;
    trace::EventWriter::Mark before_;
    trace::EventWriter::Mark after_entry_;

public:
    Thread& thread;
    Site& site;
    /// The first communicator, window or file among the arguments, if it is one that the trace defines.
    Context* context = nullptr;
};

/// The site of the application's call at `anchor`.
Site& site_at(Thread& thread, trace::Anchor anchor, SiteName name, std::uint64_t purpose);

/// For a call from Fortran or from a callback.
Site& indirect_caller_of(Thread& thread, const Function& called, trace::Anchor anchor);

inline Site& caller_of(Thread& thread, const Function& called, trace::Anchor anchor) {
    if (thread.state.fortran != nullptr || thread.state.callback != nullptr) [[unlikely]] {
        return indirect_caller_of(thread, called, anchor);
    }
    auto& site = *thread.stacks.find(anchor, index_of(called.id), [&called](const auto& trace) {
        return &site_of_call({called.name, called.family, called.role}, trace, nullptr);
    });
    if (site.partial) [[unlikely]] {
        return complete_site({called.name, called.family, called.role}, site, thread.python_sites);
    }
    return site;
}

// The clock is read first: that is slow, and the processor can confirm the stack meanwhile.
inline Call::Call(Thread& caller, const Function& function, trace::Anchor anchor)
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

inline void Call::returned(int code) {
    left_ = recorder().now();
    if (code != MPI_SUCCESS) [[unlikely]] {
        write_failure(code);
    } else if (!folding_) {
        thread.events.leave(left_);
    }
    returned_ = true;
}

}  // namespace mpitrace::intercept
