#pragma once

#include <array>

#include "trace/likely.hpp"

namespace mpitrace::intercept {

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
    std::array<Item, 32> few_;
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
