// Most ranks call MPI from one thread, whatever their thread level. That thread works on handles without
// locks, and the second one to come pays for ending that.
#pragma once

#include <atomic>
#include <cstdint>

#include "trace/likely.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::intercept {

class SpinLock {
public:
    void lock() {
        while (taken_.exchange(true, std::memory_order_acquire)) wait();
    }
    void unlock() { taken_.store(false, std::memory_order_release); }

private:
    void wait();
    std::atomic<bool> taken_ = false;
};

class Solitude {
public:
    /// Holds a lock for a change that calls no MPI function. A thread that is alone only says that it is at
    /// work.
    class Guard {
    public:
        Guard(Solitude& solitude, SpinLock& lock) : solitude_(solitude), lock_(lock) {
            trace::poke(solitude.changing_, true);
            std::atomic_signal_fence(std::memory_order_seq_cst);
            alone_ = solitude.lasts();
            if (unlikely(!alone_)) lock.lock();
        }
        Guard(const Guard&) = delete;
        Guard& operator=(const Guard&) = delete;
        ~Guard() {
            lock_.unlock();
            trace::publish(solitude_.changing_, false);
        }

        /// For a counter that the lock does not cover.
        std::uint64_t count_up(std::uint64_t& counter) const {
            return likely(alone_) ? ++counter : trace::increment(counter);
        }

    private:
        Solitude& solitude_;
        SpinLock& lock_;
        bool alone_;
    };

    [[nodiscard]] bool lasts() const { return trace::peek(lasts_); }
    /// For a rank's first thread. It does nothing where the kernel could not help to end it.
    void begin();
    /// For any other, before it touches a handle.
    void end();

private:
    bool lasts_ = false;
    bool changing_ = false;
};

}  // namespace mpitrace::intercept
