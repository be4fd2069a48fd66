#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

namespace mpitrace::trace {

/// A hash table for the paths that every call takes, where std::unordered_map's nodes and divisions cost too
/// much. Keys are hashes that are wide enough to stand for what they hash. Adding or erasing moves the
/// values.
template <class Value>
class FlatMap {
public:
    Value* find(std::uint64_t key) {
        if (slots_.empty()) return nullptr;
        auto& slot = slots_[position(stored(key))];
        return slot.key != 0 ? &slot.value : nullptr;
    }

    Value& operator[](std::uint64_t key) {
        if (2 * (size_ + 1) > slots_.size()) grow();
        auto& slot = slots_[position(stored(key))];
        if (slot.key == 0) {
            slot.key = stored(key);
            ++size_;
        }
        return slot.value;
    }

    void erase(std::uint64_t key) {
        if (slots_.empty()) return;
        auto hole = position(stored(key));
        if (slots_[hole].key == 0) return;
        // Later entries move back, so that no search stops early at the hole.
        for (auto next = (hole + 1) & mask_; slots_[next].key != 0; next = (next + 1) & mask_) {
            if (((next - home(slots_[next].key)) & mask_) >= ((next - hole) & mask_)) {
                slots_[hole] = std::move(slots_[next]);
                hole = next;
            }
        }
        slots_[hole] = {};
        --size_;
    }

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Calls visit(value) for each, in no order.
    template <class Visit>
    void for_each(const Visit& visit) const {
        for (const auto& slot : slots_) {
            if (slot.key != 0) visit(slot.value);
        }
    }
    /// For a copy to another process.
    auto members() { return std::tie(slots_, mask_, size_); }

private:
    struct Slot {
        std::uint64_t key = 0;
        Value value{};
    };

    static std::uint64_t stored(std::uint64_t key) { return key | 1U; }
    [[nodiscard]] std::size_t home(std::uint64_t key) const { return (key >> 1U) & mask_; }
    [[nodiscard]] std::size_t position(std::uint64_t key) const {
        auto at = home(key);
        while (slots_[at].key != key && slots_[at].key != 0) at = (at + 1) & mask_;
        return at;
    }

    [[gnu::noinline]] void grow() {
        auto old = std::move(slots_);
        slots_ = std::vector<Slot>(old.empty() ? 16 : 2 * old.size());
        mask_ = slots_.size() - 1;
        for (auto& slot : old) {
            if (slot.key != 0) slots_[position(slot.key)] = std::move(slot);
        }
    }

    std::vector<Slot> slots_;
    std::size_t mask_ = 0;
    std::size_t size_ = 0;
};

}  // namespace mpitrace::trace
