#pragma once

#include <pthread.h>

#include "intercept/abi/variable.hpp"
#include "intercept/rank/fortran_call.hpp"
#include "intercept/rank/known_cases.hpp"
#include "intercept/rank/rank.hpp"
#include "trace/journal/event_writer.hpp"
#include "trace/stack/stack_cache.hpp"

namespace mpitrace::intercept {

struct Plan;
struct StackFrames;

/// What one thread needs in order to record without a lock.
class Thread {
public:
    /// This thread, if it is in the application's code and calls are being recorded.
    [[gnu::always_inline]] static Thread* in_application() {
        auto* thread = current();
        return thread != nullptr && !thread->state.inside ? thread : nullptr;
    }
    /// This thread, if it makes its `spin` again. The same stack means that it is still in no callback.
    [[gnu::always_inline]] static Thread* spinning(const Function& called, trace::Anchor anchor,
                                                   std::uint64_t request) {
        auto* thread = current_;
        return likely(thread != nullptr) && likely(thread->spin.site != trace::SiteId::none) &&
                       likely(thread->spin.request == request) &&
                       likely(thread->spin.holder->id == thread->spin.id) &&
                       likely(thread->rank.recorder.allows_spins(called.family)) &&
                       thread->spin.stack->is_at(anchor, index_of(called.id))
                   ? thread
                   : nullptr;
    }
    /// This thread, if a call of the C function is the application's: made directly or through a Fortran
    /// binding.
    [[gnu::always_inline]] static Thread* about_to_call(const Function& called) {
        auto* thread = current();
        return likely(thread != nullptr) && (likely(!thread->state.inside) || thread->serves_fortran(called))
                   ? thread
                   : nullptr;
    }
    /// Null if calls are not being recorded.
    [[gnu::always_inline]] static Thread* current() {
        auto* thread = likely(current_ != nullptr) ? current_ : adopt();
        return likely(thread != nullptr) && likely(thread->rank.recorder.recording()) ? thread : nullptr;
    }
    static bool has_called() { return current_ != nullptr; }
    static bool is_inside_mpi() { return current_ != nullptr && current_->state.inside; }
    /// The sum over all threads of the rank.
    [[nodiscard]] std::uint64_t total_progress() const;

    trace::HandleId take_id() {
        const trace::HandleId id{next_id_};
        if (++next_id_ % id_block == 0) next_id_ = reserve_ids();
        return id;
    }

    /// Around all work on this object. The call of a signal handler that comes meanwhile is only forwarded.
    [[gnu::always_inline]] void go_inside() {
        state.inside = true;
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    [[gnu::always_inline]] void go_outside(bool still_inside = false) {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        state.inside = still_inside;
    }

    [[nodiscard]] Solitude::Guard guard(Value& value) { return {solitude, value.lock}; }

    /// Ends a call that the timeline leaves out.
    void take_back_call() {
        events.polls.under_way() ? events.polls.end() : events.rewind(state.call.before);
        state.call.hidden = false;
    }

    /// The handles that a call has claimed, and their variables.
    struct Claims {
        std::span<Holder*> holders;
        Variable variables{};
    };
    /// The MPI call that the thread is inside.
    struct OpenCall {
        Site* site = nullptr;
        bool hidden = false;  ///< The timeline leaves it out, and goes back to `before` at its end.
        trace::EventWriter::Mark before{};
        std::uint64_t entered = 0;  ///< Where its Enter ends in the events; 0 once a callback has run.
        Claims claims{};            ///< Only if the program has error handlers.
        const Function* function = nullptr;  ///< Null if `given` is not known.
        std::array<Word, most_arguments> given{};
    };
    /// Where the thread is. A callback sets it aside.
    struct State {
        bool inside = false;  ///< In MPI's code, whose calls are not the application's.
        bool hidden = false;  ///< In a callback of a call that the timeline leaves out.
        OpenCall call;
        FortranCall* fortran = nullptr;
        const Site* callback = nullptr;
    };
    State state;
    Solitude solitude;

    struct OpenCallback {
        const void* scope;  ///< On the stack that it runs on, which may be gone.
        std::uint64_t number;
        State outer;
        trace::EventWriter::Mark before;
        bool hidden;
        bool handles_error;
        std::vector<Holder*> released;  ///< By its call, before the error.
    };

    /// A test of one request that the thread has been making in vain, with no other call in between.
    struct Spin {
        const trace::StackCache<Site*>::Known* stack = nullptr;
        std::uint64_t request = 0;
        Holder* holder = nullptr;
        trace::HandleId id{};            ///< Another thread can release the holder between two tests.
        std::uint32_t* tests = nullptr;  ///< The holder's count of them.
        trace::SiteId site = trace::SiteId::none;  ///< None if there is no spin.
    };
    Spin spin;

    Rank& rank;
    trace::EventWriter events;
    trace::StackCache<Site*> stacks;
    trace::FlatMap<Site*> callback_sites;
    trace::FlatMap<Site*> python_sites;

    trace::FlatMap<Plan*> plans;
    KnownCases known_cases;
    trace::StackCache<std::shared_ptr<const StackFrames>> stack_frames;
    /// The call that it is in, unless any thread may make that. Other threads read it.
    const Site* calling = nullptr;
    trace::BindingCell* binding = nullptr;

    /// Vacant cells. Other threads give back those that they release through `returned`.
    Holder* spare = nullptr;
    std::atomic<Holder*> returned = nullptr;

    /// The cell of the latest handle made at an address, or at one that shares its slot. It may be vacant.
    Holder*& recent(Word address) { return recent_[address / 4 % recent_.size()]; }

    /// Like Values::find, and quicker for the value of that kind that was last asked for.
    Value* find(HandleKind kind, std::uint64_t number) {
        auto*& last = last_found_[index_of(kind)];
        if (last->number == number) [[likely]] {
            return last;
        }
        auto* found = rank.values.find(kind, number);
        return found != nullptr ? last = found : nullptr;
    }

    /// Those of the process's threads that are not in `before` are MPI's own.
    void note_threads_of_mpi(const std::vector<std::uint32_t>& before);
    static std::vector<std::uint32_t> tasks_now();

    /// For each region that the application has begun, whether it is in the timeline.
    std::vector<bool> regions;

    // See callback_scope.hpp.
    std::vector<OpenCallback> callbacks;
    std::uint64_t callbacks_begun = 0;
    trace::StackCache<trace::FrameExtent> enclosing_frames;
    std::array<const void*, 61> inner_callers{};

private:
    static constexpr std::uint64_t id_block = 1024;

    explicit Thread(Rank& own);
    [[gnu::cold]] static Thread* adopt();
    static Thread* take_for(Rank& rank);
    void note_task();
    static pthread_key_t end_key();
    [[gnu::constructor]] static void make_end_key();
    static void on_end(void* ended);
    std::uint64_t reserve_ids() { return rank.threads.id_blocks++ * id_block + 1; }
    // A binding also converts handles and asks for sizes. Those calls are MPI's own.
    [[nodiscard]] bool serves_fortran(const Function& called) const {
        const auto* fortran = state.fortran;
        return fortran != nullptr && !fortran->recorded &&
               fortran->function.meaning_key == called.meaning_key;
    }

    [[gnu::tls_model("initial-exec")]] static inline thread_local Thread* current_ = nullptr;
    std::uint64_t next_id_;
    trace::TaskCell* task_ = nullptr;
    std::array<Value*, handle_kind_count> last_found_{};
    std::array<Holder*, 256> recent_{};
};

}  // namespace mpitrace::intercept
