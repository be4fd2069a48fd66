// The rule thread-level.
#pragma once

#include "intercept/checks/arguments.hpp"

namespace mpitrace::intercept::checks {

/// For a call by another thread than the one before, where the level is below MPI_THREAD_MULTIPLE.
[[gnu::cold]] void check_thread(Thread& thread, const Site& site);
void check_finalizing_thread(const Arguments& call);

/// Shows other threads that this one is in a call. It does nothing for a call that any thread may make.
template <bool Counts>
class Turn {
public:
    explicit Turn(const Call& call) : thread_(call.thread) {
        if constexpr (Counts) {
            if (unlikely(!thread_.solitude.lasts()) && !call.recorder().is_thread_multiple() &&
                call.rank().threads.caller != &thread_)
                check_thread(thread_, call.site);
            trace::poke(thread_.calling, &call.site);
        }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        if constexpr (Counts) trace::poke(thread_.calling, nullptr);
    }

private:
    Thread& thread_;
};

}  // namespace mpitrace::intercept::checks
