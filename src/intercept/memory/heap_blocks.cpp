#include "intercept/memory/heap_blocks.hpp"

#include <gnu/libc-version.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "trace/file.hpp"
#include "trace/memory/aside.hpp"
#include "trace/stack/address_space.hpp"
#include "trace/stack/modules.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::intercept {
namespace {

// In glibc a chunk starts two words before its block. The second is its size, with these flags.
constexpr std::uint64_t chunk_head = 16;
constexpr std::uint64_t previous_in_use = 1;
constexpr std::uint64_t own_mapping = 2;
constexpr std::uint64_t least_chunk = 32;

std::uint64_t heap_end() { return reinterpret_cast<std::uint64_t>(sbrk(0)); }

/// 0 unless malloc is the C library's.
std::uint64_t heap_start() {
    static constinit std::atomic<std::uint64_t> start = 1;
    if (start != 1) return start;
    return start = trace::aside([]() -> std::uint64_t {
               const auto owner = trace::module_at(&malloc);
               if (sizeof(void*) != 8 || !owner || !owner->file_name().starts_with("libc.so")) return 0;
               constexpr int start_brk = 47;
               const auto first = trace::process_statistic("self", start_brk);
               return (first + chunk_head - 1) / chunk_head * chunk_head;
           });
}

class HeapReader {
public:
    /// Asking the kernel costs about as much as this many reads.
    static constexpr std::int64_t page_cost = 16;

    HeapReader() = default;
    HeapReader(const HeapReader&) = delete;
    HeapReader& operator=(const HeapReader&) = delete;
    ~HeapReader() { budget -= spent_; }

    std::optional<std::uint64_t> word_at(std::uint64_t address) {
        if (++spent_ > budget.load(std::memory_order_relaxed)) return std::nullopt;
        if (address / trace::small_page != page_) {
            spent_ += page_cost;
            if (!trace::is_readable(address)) return std::nullopt;
            page_ = address / trace::small_page;
        }
        return trace::Witness{reinterpret_cast<const std::uintptr_t*>(address), 0}.read();
    }

private:
    static inline constinit std::atomic<std::int64_t> budget = 20'000'000;
    std::int64_t spent_ = 0;
    std::uint64_t page_ = UINT64_MAX;
};

std::optional<HeapBlock> mapped_block_at(std::uint64_t address) {
    constexpr std::uint64_t least_mapped = 1U << 17U;
    HeapReader reader;
    const auto chunk = address - chunk_head;
    if (chunk % trace::small_page != 0 || reader.word_at(chunk) != 0U) return std::nullopt;
    const auto size = reader.word_at(chunk + 8).value_or(0) - own_mapping;
    if (size % trace::small_page != 0 || size < least_mapped) return std::nullopt;
    return HeapBlock{{address, chunk + size}, true, true};
}

/// The first block in a chunk of this size; 0 if none is near the heap's start.
std::uint64_t early_block(HeapReader& reader, std::uint64_t wanted) {
    auto chunk = heap_start();
    for (int step = 0; step < 1000; ++step) {
        const auto size = reader.word_at(chunk + 8).value_or(0) & ~previous_in_use;
        if (size == wanted) return chunk + chunk_head;
        if (size < least_chunk || size >= heap_end() - chunk) break;
        chunk += size;
    }
    return 0;
}

/// A small block that was freed looks as if in use while the thread's cache has it. The main thread's cache
/// is an early block: a count for each list, then the lists. Since glibc 2.32 their links are masked.
bool is_cached(HeapReader& reader, std::uint64_t block, std::uint64_t size) {
    constexpr std::uint64_t small_lists = 64;
    const std::uint64_t lists = strverscmp(gnu_get_libc_version(), "2.42") < 0 ? small_lists : 76;
    const auto list = (size - least_chunk) / chunk_head;
    const auto cache_size = (lists * (2 + 8) + 8 + chunk_head - 1) / chunk_head * chunk_head;
    const auto cache = list < small_lists ? early_block(reader, cache_size) : 0;
    if (cache == 0) return false;
    const Span heap{heap_start(), heap_end()};
    const auto is_block = [&](std::uint64_t link) {
        return link % chunk_head == 0 && heap.meets({link, link + 1});
    };
    auto next = reader.word_at(cache + lists * 2 + list * 8).value_or(0);
    for (int step = 0; step < 16 && is_block(next) && next != block; ++step) {
        const auto link = reader.word_at(next).value_or(0);
        next = is_block(link ^ next >> 12U) ? link ^ next >> 12U : link;
    }
    return next == block;
}

}  // namespace

std::optional<HeapBlock> heap_block_at(std::uint64_t address) {
    const Span heap{heap_start(), heap_end()};
    if (heap.begin == 0) return std::nullopt;
    if (!heap.meets({address, address + 1})) return mapped_block_at(address);
    HeapReader reader;
    for (auto chunk = heap.begin;;) {
        const auto size = reader.word_at(chunk + 8).value_or(0) & ~previous_in_use;
        if (size < least_chunk || size % chunk_head != 0 || size > heap.end - chunk) return std::nullopt;
        // A block in use also has the first word of the next chunk.
        const Span bytes{chunk + chunk_head, chunk + size + 8};
        chunk += size;
        if (address < bytes.begin) return std::nullopt;
        if (chunk == heap.end) return HeapBlock{bytes, false};
        if (address >= bytes.end) continue;
        const auto next = reader.word_at(chunk + 8);
        if (!next) return std::nullopt;
        return HeapBlock{bytes, (*next & previous_in_use) != 0 && !is_cached(reader, bytes.begin, size)};
    }
}

bool was_freed(const HeapBlock& block, Span bytes) {
    if (block.mapped || bytes.begin >= heap_end()) return !trace::is_mapped(bytes.begin, bytes.begin + 1);
    const auto is_gone = [&] {
        const auto now = heap_block_at(bytes.begin);
        return now && (!now->in_use || now->bytes.begin != block.bytes.begin || now->bytes.end < bytes.end);
    };
    return is_gone() && is_gone();  // NOLINT(misc-redundant-expression): see heap_block_at
}

}  // namespace mpitrace::intercept
