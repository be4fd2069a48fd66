#include "intercept/rank/rank.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <new>

namespace mpitrace::intercept {
namespace {

/// A program that has used up its memory can go on to call MPI, if only to say so. The calls that are under
/// way then end on this reserve, which is never touched before that.
void keep_memory_in_reserve() {
#ifdef MPITRACE_OWN_CXX_LIBRARY  // Else the handler would be the program's too.
    constexpr std::size_t size = 4U << 20U;
    static std::atomic<void*> reserve =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::set_new_handler([] {
        auto* const memory = reserve.exchange(MAP_FAILED);
        if (memory == MAP_FAILED) throw std::bad_alloc();
        munmap(memory, size);
        for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) {
            if (rank->recorder.recording()) rank->recorder.journal().stop("the process is out of memory");
        }
    });
#endif
}

void leave_ranks_to_parent() {
    for (auto* rank = Rank::newest(); rank != nullptr; rank = rank->older) rank->recorder.end();
}

}  // namespace

Rank* Rank::running() {
    if (auto* rank = newest()) return rank;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (newest() == nullptr) {
        keep_memory_in_reserve();
        pthread_atfork(nullptr, nullptr, leave_ranks_to_parent);
        newest_ = new Rank();
    }
    return newest();
}

}  // namespace mpitrace::intercept
