#include "intercept/rank/thread.hpp"

#include <pthread.h>

#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// Past this many, a new thread goes on in the location of one that has ended.
constexpr std::size_t own_locations = 64;

struct Threads {
    std::mutex mutex;
    std::array<Thread*, limit::threads> all{};
    std::atomic<std::size_t> count = 0;
    std::vector<Thread*> ended;
    pthread_key_t key{};
};

Threads& threads() {
    static auto* const instance = new Threads();
    return *instance;
}

}  // namespace

Thread* Thread::adopt() {
    const trace::Unnoticed unnoticed;
    auto& known = threads();
    const std::lock_guard lock(known.mutex);
    if (the_recorder == nullptr) {
        the_recorder = new Recorder();
        define_predefined_values();
        pthread_key_create(&known.key, [](void* thread) {
            current_ = nullptr;
            if (!Recorder::recording()) return;
            const std::lock_guard ending(threads().mutex);
            threads().ended.push_back(static_cast<Thread*>(thread));
        });
    }
    if (known.count >= own_locations && !known.ended.empty()) {
        current_ = known.ended.back();
        known.ended.pop_back();
        current_->state = {};
        current_->spin = {};
    } else if (known.count < limit::threads) {
        current_ = known.all[known.count] = new Thread();
        ++known.count;
    } else {
        recorder().journal().stop("more than " + std::to_string(limit::threads) +
                                  " threads call MPI at once");
    }
    pthread_setspecific(known.key, current_);
    return current_;
}

std::uint64_t Thread::total_progress() {
    std::uint64_t sum = 0;
    for (const auto* thread : std::span(threads().all).first(threads().count))
        sum += thread->events.progress();
    return sum;
}

std::uint64_t Thread::reserve_ids() {
    static std::atomic<std::uint64_t> blocks = 0;
    return blocks++ * id_block + 1;
}

// A binding also converts handles and asks for sizes. Those calls are MPI's own.
bool Thread::serves_fortran(const Function& called) const {
    const auto* fortran = state.fortran;
    return fortran != nullptr && !fortran->recorded &&
           (fortran->function == called.id || function(fortran->function).meaning == called.meaning);
}

}  // namespace mpitrace::intercept
