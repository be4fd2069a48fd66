#pragma once

#include <array>
#include <bit>

#include "trace/journal/events.hpp"

namespace mpitrace::trace {

/// A hash of a call's arguments, wide enough to stand for them. Every call works one out, so it is made with
/// one addition and one multiplication for each.
class ArgumentsKey {
public:
    template <class... Values>
    [[gnu::always_inline]] ArgumentsKey& add(Values... values) {
        ((hash_ = (hash_ + static_cast<std::uint64_t>(values)) * 0x9e3779b97f4a7c15U), ...);
        return *this;
    }
    /// For a list, where sums of so many terms could cancel out.
    template <class... Values>
    void add_item(Values... values) {
        add(values...);
        hash_ = std::rotl(hash_, 29);
    }
    /// Its high bits are the best mixed.
    [[nodiscard]] std::uint64_t hash() const { return hash_; }

private:
    std::uint64_t hash_ = 0;
};

/// The definitions of arguments that a thread's events can refer to. It never allocates or grows: when the
/// ids run out, it starts again.
class DefinedArguments {
public:
    [[nodiscard, gnu::always_inline]] event::ArgumentsId find(ArgumentsKey key) const {
        for (auto at = home(key);; at = (at + 1) % slots_.size()) {
            const auto id = slots_[at] ^ mark(key);
            if (id < slots_.size()) [[likely]] {
                return static_cast<event::ArgumentsId>(id);
            }
            if (slots_[at] == 0) return event::ArgumentsId::none;
        }
    }

    event::ArgumentsId add(ArgumentsKey key) {
        if (count_ == limit::arguments) clear();
        auto at = home(key);
        while (slots_[at] != 0) at = (at + 1) % slots_.size();
        slots_[at] = mark(key) | ++count_;
        return static_cast<event::ArgumentsId>(count_);
    }

    [[gnu::noinline]] void clear() {
        slots_ = {};
        count_ = 0;
        ++generation_;
    }
    /// An id holds for as long as this stays the same. It is never 0.
    [[nodiscard]] std::uint64_t generation() const { return generation_; }

private:
    static constexpr unsigned id_bits = std::bit_width(limit::arguments);

    static std::size_t home(ArgumentsKey key) { return key.hash() >> (64 - id_bits); }
    static std::uint64_t mark(ArgumentsKey key) { return key.hash() << id_bits; }

    std::uint64_t generation_ = 1;
    std::uint32_t count_ = 0;
    /// The bits of a key that its place does not tell, then its id.
    std::array<std::uint64_t, std::size_t{1} << id_bits> slots_{};
};

}  // namespace mpitrace::trace
