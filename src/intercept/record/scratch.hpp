#pragma once

#include <algorithm>
#include <array>

#include "trace/likely.hpp"
#include "trace/memory/heap.hpp"

namespace mpitrace::intercept {

inline constexpr std::size_t few_items = 32;
/// The caller may have little stack.
inline constexpr std::size_t few_bytes = 512;

/// Whether a call on so many requests is sure to get its Scratch arrays. If not, the recording has ended.
inline bool has_room_for(int requests) {
    constexpr std::size_t most_bytes_each = 64;
    return likely(requests <= static_cast<int>(few_items)) ||
           trace::widen_reserve(static_cast<std::size_t>(requests) * most_bytes_each);
}

/// An array that is on the stack unless it is long. Its items start out undefined.
template <class Item>
class Scratch {
public:
    Scratch() = default;
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        if (unlikely(many_ != nullptr)) delete[] many_;
    }

    /// To be called once.
    Item* take(std::size_t count) {
        if (likely(count <= few_.size())) return few_.data();
        return many_ = new Item[count];
    }

private:
    std::array<Item, std::min(few_items, few_bytes / sizeof(Item))> few_;
    Item* many_ = nullptr;
};

/// A Scratch of one item.
template <class Item>
class Single {
public:
    Item* take(std::size_t /*one*/) { return &item_; }

private:
    Item item_;
};

}  // namespace mpitrace::intercept
