#pragma once

#include <utility>

#include "trace/journal/defined_arguments.hpp"

namespace mpitrace::intercept {

/// The calls that a thread has found no need to examine again, by a hash of their site and arguments. One can
/// push out another.
class KnownCases {
public:
    [[nodiscard]] bool has(trace::ArgumentsKey key) const { return tags_[slot_of(key)] == tag_of(key); }
    /// Returns whether it is new.
    bool add(trace::ArgumentsKey key) {
        return std::exchange(tags_[slot_of(key)], tag_of(key)) != tag_of(key);
    }

private:
    static constexpr unsigned slot_bits = 11;
    static std::size_t slot_of(trace::ArgumentsKey key) { return key.hash() >> (64 - slot_bits); }
    static std::uint32_t tag_of(trace::ArgumentsKey key) {
        return static_cast<std::uint32_t>(key.hash() >> (32 - slot_bits));
    }

    std::array<std::uint32_t, std::size_t{1} << slot_bits> tags_{};
};

}  // namespace mpitrace::intercept
