#pragma once

#include "intercept/fortran.hpp"
#include "intercept/recorder.hpp"
#include "intercept/sites.hpp"
#include "trace/journal/event_writer.hpp"
#include "trace/stack/stack_cache.hpp"

namespace mpitrace::intercept {

class Call;
struct Holder;

/// What one thread needs in order to record without a lock.
class Thread {
public:
    /// This thread, if it is in the application's code and calls are being recorded.
    [[gnu::always_inline]] static Thread* in_application() {
        auto* thread = current();
        return thread != nullptr && !thread->state.inside ? thread : nullptr;
    }
    /// This thread, if a call of the C function is the application's: made directly or through a Fortran
    /// binding.
    [[gnu::always_inline]] static Thread* about_to_call(const Function& called) {
        auto* thread = current();
        return thread != nullptr && (!thread->state.inside || thread->serves_fortran(called)) ? thread
                                                                                              : nullptr;
    }
    /// Null if calls are not being recorded.
    [[gnu::always_inline]] static Thread* current() {
        if (!Recorder::recording()) [[unlikely]] {
            return nullptr;
        }
        return current_ != nullptr ? current_ : adopt();
    }
    static bool is_inside_mpi() { return current_ != nullptr && current_->state.inside; }
    /// The sum over all threads.
    static std::uint64_t total_progress();

    trace::HandleId take_id() {
        const trace::HandleId id{next_id_};
        if (++next_id_ % id_block == 0) next_id_ = reserve_ids();
        return id;
    }

    /// Where the thread is. A callback sets it aside.
    struct State {
        bool inside = false;  ///< In MPI's code, whose calls are not the application's.
        bool hidden = false;  ///< In a callback of a call that the timeline leaves out.
        Call* call = nullptr;
        FortranCall* fortran = nullptr;
        const Site* callback = nullptr;
    };
    State state;

    trace::EventWriter events;
    trace::StackCache<Site*> stacks;
    trace::FlatMap<Site*> callback_sites;
    trace::FlatMap<Site*> python_sites;

    /// Vacant cells. Other threads give back those that they release through `returned`.
    Holder* spare = nullptr;
    std::atomic<Holder*> returned = nullptr;

    /// The latest handles made, by the address of their variable.
    struct Recent {
        Word address = 0;
        Holder* holder = nullptr;
        trace::HandleId id{};
        HandleKind kind{};
    };
    Recent& recent(Word address) { return recent_[address / 4 % recent_.size()]; }

    /// For each region that the application has begun, whether it is in the timeline.
    std::vector<bool> regions;

private:
    static constexpr std::uint64_t id_block = 1024;

    Thread() : events(recorder().journal()), next_id_(reserve_ids()) {}
    static Thread* adopt();
    static std::uint64_t reserve_ids();
    bool serves_fortran(const Function& called) const;

    [[gnu::tls_model("initial-exec")]] static inline thread_local Thread* current_ = nullptr;
    std::uint64_t next_id_;
    std::array<Recent, 256> recent_{};
};

}  // namespace mpitrace::intercept
