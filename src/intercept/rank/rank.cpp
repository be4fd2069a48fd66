#include "intercept/rank/rank.hpp"

#include <pthread.h>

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
    if (auto* rank = newest()) return rank;
    trace::aside([] {
        static std::mutex mutex;
        const std::lock_guard lock(mutex);
        if (newest() != nullptr) return;
        pthread_atfork(nullptr, nullptr, leave_ranks_to_parent);
        newest_ = new Rank();
        trace::keep_reserve(stop_for_lack_of_memory);
    });
    return newest();
}

}  // namespace mpitrace::intercept
