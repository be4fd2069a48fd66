#include "intercept/rank/thread.hpp"

#include <pthread.h>

#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// Past this many, a new thread goes on in the location of one that has ended.
constexpr std::size_t own_locations = 64;

}  // namespace

Thread* Thread::adopt() {
    const trace::Unnoticed unnoticed;
    auto* rank = Rank::running();
    if (rank == nullptr || !rank->recorder.recording()) return nullptr;
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        pthread_key_create(&made, [](void* ended) {
            current_ = nullptr;
            auto* thread = static_cast<Thread*>(ended);
            if (!thread->rank.recorder.recording()) return;
            const std::lock_guard lock(thread->rank.threads.mutex);
            thread->rank.threads.ended.push_back(thread);
        });
        return made;
    }();
    auto& known = rank->threads;
    const std::lock_guard lock(known.mutex);
    if (known.count >= own_locations && !known.ended.empty()) {
        current_ = known.ended.back();
        known.ended.pop_back();
        current_->state = {};
        current_->spin = {};
    } else if (known.count < limit::threads) {
        current_ = known.all[known.count] = new Thread(*rank);
        ++known.count;
    } else {
        rank->recorder.journal().stop("more than " + std::to_string(limit::threads) +
                                      " threads call MPI at once");
    }
    pthread_setspecific(key, current_);
    return current_;
}

std::uint64_t Thread::total_progress() const {
    std::uint64_t sum = 0;
    for (const auto* thread : std::span(rank.threads.all).first(rank.threads.count))
        sum += thread->events.progress();
    return sum;
}

// A binding also converts handles and asks for sizes. Those calls are MPI's own.
bool Thread::serves_fortran(const Function& called) const {
    const auto* fortran = state.fortran;
    return fortran != nullptr && !fortran->recorded &&
           (fortran->function.id == called.id || fortran->function.meaning == called.meaning);
}

}  // namespace mpitrace::intercept
