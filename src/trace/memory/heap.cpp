#include "trace/memory/heap.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <new>

namespace mpitrace::trace {
namespace {

/// What precedes each allocation.
struct alignas(16) Block {
    std::size_t capacity;  ///< 0 in the reserve, which takes nothing back.
    Block* next = nullptr;
};

/// Pages that blocks are cut from, one after the other.
struct alignas(16) Chunk {
    std::size_t size;
    std::atomic<std::size_t> used = sizeof(Chunk);

    static Chunk* make(std::size_t bytes) {
        void* pages = map_pages(bytes);
        return pages != nullptr ? new (pages) Chunk{bytes} : nullptr;
    }
    void* cut(std::size_t bytes) {
        for (auto at = used.load(); bytes <= size - at;) {
            if (used.compare_exchange_weak(at, at + bytes)) return reinterpret_cast<char*>(this) + at;
        }
        return nullptr;
    }
};

/// The free blocks of one capacity. With one taker at a time, a block cannot leave and come back between that
/// taker's two steps. A second taker does not wait, but goes without.
class Shelf {
public:
    void put(Block* block) {
        block->next = first_.load();
        while (!first_.compare_exchange_weak(block->next, block)) {
        }
    }
    Block* take() {
        if (taking_.exchange(true, std::memory_order_acquire)) return nullptr;
        auto* block = first_.load();
        while (block != nullptr && !first_.compare_exchange_weak(block, block->next)) {
        }
        taking_.store(false, std::memory_order_release);
        return block;
    }

private:
    std::atomic<Block*> first_ = nullptr;
    std::atomic<bool> taking_ = false;
};

// Capacities rise in steps up to `most_stepped`, and double from there.
constexpr std::size_t step = sizeof(Block);
constexpr std::size_t most_stepped = 512;
constexpr std::size_t most_shelved = 1U << 20U;
constexpr std::size_t chunk_size = 1U << 18U;
constexpr std::size_t least_reserve = 4U << 20U;

constexpr std::size_t shelf_of(std::size_t capacity) {
    return capacity <= most_stepped ? capacity / step
                                    : most_stepped / step + std::bit_width(capacity / most_stepped) - 1;
}

constinit std::array<Shelf, shelf_of(most_shelved) + 1> shelves;
constinit std::atomic<Chunk*> open_chunk = nullptr;
constinit std::atomic<Chunk*> reserve = nullptr;
constinit std::atomic<std::size_t> reserve_size = 0;
constinit std::atomic<void (*)()> on_exhaustion = nullptr;

void report_exhaustion() {
    if (const auto exhausted = on_exhaustion.exchange(nullptr)) exhausted();
}

void* fresh_memory(std::size_t bytes) {
    if (bytes > chunk_size / 8) return map_pages(bytes);
    for (auto* chunk = open_chunk.load();;) {
        if (void* memory = chunk != nullptr ? chunk->cut(bytes) : nullptr) return memory;
        auto* next = Chunk::make(chunk_size);
        if (next == nullptr) return nullptr;
        if (!open_chunk.compare_exchange_strong(chunk, next)) unmap_pages(next, chunk_size);
    }
}

// A reserve that is needed moves here, where `widen_reserve` cannot unmap it.
constinit std::atomic<Chunk*> spent_reserve = nullptr;

void* from_reserve(std::size_t bytes) {
    // Another thread may be between the two variables.
    for (int tries = 0; spent_reserve == nullptr && reserve_size > 0 && tries < 1 << 20; ++tries) {
        if (auto* chunk = reserve.exchange(nullptr)) spent_reserve = chunk;
    }
    report_exhaustion();
    auto* chunk = spent_reserve.load();
    return chunk != nullptr ? chunk->cut(bytes) : nullptr;
}

}  // namespace

void* map_pages(std::size_t bytes) noexcept {
    const int before = errno;
    const auto pages = syscall(SYS_mmap, 0L, bytes, long{PROT_READ | PROT_WRITE},
                               long{MAP_PRIVATE | MAP_ANONYMOUS}, -1L, 0L);
    errno = before;
    return pages != -1 ? reinterpret_cast<void*>(pages) : nullptr;
}

void unmap_pages(void* pages, std::size_t bytes) noexcept { syscall(SYS_munmap, pages, bytes); }

void* allocate(std::size_t bytes) noexcept {
    if (bytes > SIZE_MAX / 8) return nullptr;
    const bool doubles = bytes > most_stepped && bytes <= most_shelved;
    const auto capacity = doubles ? std::bit_ceil(bytes) : std::max(step, (bytes + step - 1) / step * step);
    if (capacity <= most_shelved) {
        if (auto* block = shelves[shelf_of(capacity)].take()) return block + 1;
    }
    if (void* memory = fresh_memory(sizeof(Block) + capacity)) {
        if (capacity >= most_shelved) widen_reserve(2 * capacity);
        return new (memory) Block{capacity} + 1;
    }
    void* memory = from_reserve(sizeof(Block) + capacity);
    return memory != nullptr ? new (memory) Block{0} + 1 : nullptr;
}

void deallocate(void* memory) noexcept {
    if (memory == nullptr) return;
    auto* block = static_cast<Block*>(memory) - 1;
    if (block->capacity > most_shelved) {
        unmap_pages(block, sizeof(Block) + block->capacity);
    } else if (block->capacity > 0) {
        shelves[shelf_of(block->capacity)].put(block);
    }
}

void keep_reserve(void (*exhausted)()) noexcept {
    on_exhaustion = exhausted;
    widen_reserve(0);
}

bool widen_reserve(std::size_t bytes) noexcept {
    if (on_exhaustion == nullptr) return reserve_size == 0;
    const auto size = least_reserve + bytes / most_shelved * most_shelved;
    if (size <= reserve_size) return true;
    auto* wider = Chunk::make(size);
    if (wider == nullptr) {
        report_exhaustion();
        return false;
    }
    reserve_size = size;
    if (auto* narrower = reserve.exchange(wider)) unmap_pages(narrower, narrower->size);
    return true;
}

}  // namespace mpitrace::trace
