#pragma once

#include <tuple>
#include <vector>

#include "archive/definitions.hpp"

namespace mpitrace::analyzer {

/// Up to `Most` items, by their `length()`. Which are kept does not depend on the order in which they come.
template <class Item, std::size_t Most>
class Longest {
public:
    void add(const Item& item) {
        total_ += item.length();
        if (item.length() >= shortest_) kept_.push_back(item);
        while (kept_.size() > Most) keep_from(shortest_ + shortest_ / 4 + 1);
    }
    void merge(const Longest& other) {
        const auto total = total_ + other.total_;
        if (other.shortest_ > shortest_) keep_from(other.shortest_);
        for (const auto& item : other.kept_) add(item);
        total_ = total;
    }

    [[nodiscard]] Ticks total() const { return total_; }
    /// No shorter item is kept.
    [[nodiscard]] Ticks shortest() const { return shortest_; }
    [[nodiscard]] const std::vector<Item>& kept() const { return kept_; }
    auto members() { return std::tie(kept_, shortest_, total_); }

private:
    void keep_from(Ticks shortest) {
        shortest_ = shortest;
        std::erase_if(kept_, [&](const Item& item) { return item.length() < shortest; });
    }

    std::vector<Item> kept_;
    Ticks shortest_ = 1;
    Ticks total_ = 0;
};

}  // namespace mpitrace::analyzer
