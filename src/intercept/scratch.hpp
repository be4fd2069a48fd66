#pragma once

#include <array>
#include <memory>

namespace mpitrace::intercept {

/// An array that is on the stack unless it is long. Its items start out undefined.
template <class Item>
class Scratch {
public:
    Item* take(std::size_t count) {
        if (count <= few_.size()) return few_.data();
        many_.reset(new Item[count]);
        return many_.get();
    }

private:
    std::array<Item, 32> few_;
    std::unique_ptr<Item[]> many_;  // NOLINT(modernize-avoid-c-arrays)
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
