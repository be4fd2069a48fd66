// The blocks of the C library's malloc, found from its own headers. The library does not stand in for malloc,
// since every program would pay for that.
#pragma once

#include <optional>

#include "intercept/memory/typemap.hpp"

namespace mpitrace::intercept {

struct HeapBlock {
    Span bytes;  ///< They may be more than the program asked for.
    bool in_use = true;
    bool mapped = false;  ///< It has a mapping of its own.
};

/// Nothing with another allocator, for a block of another thread's arena, inside a block that has a mapping
/// of its own, and once the searches have had their share of the time. Another thread can change the heap
/// meanwhile, so only an answer that comes twice is certain.
std::optional<HeapBlock> heap_block_at(std::uint64_t address);

/// Whether it is certain that the block no longer holds these bytes.
bool was_freed(const HeapBlock& block, Span bytes);

}  // namespace mpitrace::intercept
