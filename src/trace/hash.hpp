#pragma once

#include <cstdint>

namespace mpitrace::trace {

/// Mixes values into a hash. Keys made with it are compared between ranks, so it is part of the journal
/// format.
template <class... Values>
constexpr std::uint64_t mix(std::uint64_t hash, Values... values) {
    const auto stir = [](std::uint64_t bits) {
        bits *= 0x9e3779b97f4a7c15U;
        return bits ^ bits >> 32U;
    };
    hash = stir(hash + 1);
    ((hash = stir(hash ^ static_cast<std::uint64_t>(values))), ...);

    return stir(hash);
}

}  // namespace mpitrace::trace
