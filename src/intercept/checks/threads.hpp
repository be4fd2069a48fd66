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
            const bool is_latest = thread_.rank.threads.caller.load(std::memory_order_relaxed) == &thread_;
            if (unlikely(!is_latest) && call.is_serial(HandleKind::request)) check_thread(thread_, call.site);
            thread_.calling.store(&call.site, std::memory_order_relaxed);
        }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        if constexpr (Counts) thread_.calling.store(nullptr, std::memory_order_relaxed);
    }

private:
    Thread& thread_;
};

}  // namespace mpitrace::intercept::checks
