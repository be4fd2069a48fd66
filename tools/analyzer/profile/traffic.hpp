// Who sent how much to whom, and in messages of what size.
#pragma once

#include <bit>

#include "profile/profile.hpp"
#include "trace/flat_map.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

class TrafficTotals {
public:
    /// Enough for all pairs of 512 ranks. Past it, ranks are summed in blocks.
    static constexpr std::size_t most_pairs = 1U << 18U;

    void add(Rank from, Rank to, std::uint64_t bytes) {
        add({from, to, 1, bytes});
        sizes_[static_cast<std::size_t>(std::bit_width(bytes))].add({1, bytes});
    }
    void merge(const TrafficTotals& other);

    [[nodiscard]] Rank block() const { return block_; }
    [[nodiscard]] std::vector<Traffic> pairs() const;
    [[nodiscard]] std::vector<SizeClass> sizes() const;
    auto members() { return std::tie(block_, pairs_, sizes_); }

private:
    void add(const Traffic& pair) {
        const auto from = pair.from & ~(block_ - 1);
        const auto to = pair.to & ~(block_ - 1);
        auto& sum = pairs_[trace::mix(from, to)];
        sum = {from, to, sum.messages + pair.messages, sum.bytes + pair.bytes};
        if (pairs_.size() > most_pairs) widen_blocks();
    }
    void widen_blocks();

    Rank block_ = 1;  ///< A power of two.
    trace::FlatMap<Traffic> pairs_;
    std::array<Volume, 65> sizes_{};  ///< By the number of bits in the size.
};

}  // namespace mpitrace::analyzer
