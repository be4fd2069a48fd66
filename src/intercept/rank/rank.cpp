#include "intercept/rank/rank.hpp"

#include <pthread.h>

#include "intercept/abi/abi.hpp"
#include "trace/memory/aside.hpp"
#include "trace/memory/heap.hpp"

namespace mpitrace::intercept {
namespace {

/// A program that has used up its memory can go on to call MPI, if only to say so.
void stop_for_lack_of_memory() {
    for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) {
        if (rank->recorder.recording()) rank->recorder.journal().stop("the process is out of memory");
    }
}

void leave_ranks_to_parent() {
    for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) rank->recorder.end();
}

}  // namespace

Rank* Rank::running() {
    const int number = abi.running_rank != nullptr ? abi.running_rank() : 0;
    if (number < 0) return nullptr;
    static std::array<std::atomic<Rank*>, 1024> buckets;
    auto& bucket = buckets[static_cast<std::size_t>(number) % buckets.size()];
    const auto find = [&] {
        auto* rank = bucket.load(std::memory_order_acquire);
        while (rank != nullptr && rank->number_ != number) rank = rank->next_in_bucket_;
        return rank;
    };
    if (auto* rank = find()) return rank;
    return trace::aside([&] {
        static std::mutex mutex;
        const std::lock_guard lock(mutex);
        if (auto* rank = find()) return rank;
        auto* const made = new Rank(number, bucket);
        bucket = newest_ = made;
        if (made->older != nullptr) return made;
        pthread_atfork(nullptr, nullptr, leave_ranks_to_parent);
        trace::keep_reserve(stop_for_lack_of_memory);
        return made;
    });
}

}  // namespace mpitrace::intercept
