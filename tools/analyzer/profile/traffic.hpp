// Who sent how much to whom, and in messages of what size.
#pragma once

#include <bit>

#include "profile/profile.hpp"
#include "trace/flat_map.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

/// What one rank sent.
class RankTraffic {
public:
    void add(Rank to, std::uint64_t bytes) {
        auto& pair = pairs_[trace::mix(0, to)];
        pair.to = to;
        ++pair.messages;
        pair.bytes += bytes;
        auto& size = sizes_[static_cast<std::size_t>(std::bit_width(bytes))];
        ++size.messages;
        size.bytes += bytes;
    }

private:
    friend class JobTraffic;

    trace::FlatMap<Traffic> pairs_;
    std::array<SizeClass, 65> sizes_{};  ///< By the number of bits in the size.
};

class JobTraffic {
public:
    /// Enough for all pairs of 512 ranks.
    static constexpr std::size_t most_pairs = 1U << 18U;

    void add(Rank from, const RankTraffic& sent);
    void merge(const JobTraffic& other);
    /// Returns the pairs, and how many ranks a block has.
    std::pair<std::vector<Traffic>, Rank> finish() &&;
    [[nodiscard]] std::vector<SizeClass> sizes() const;
    auto members() { return std::tie(block_, pairs_, sizes_); }

private:
    void add_sizes(const std::array<SizeClass, 65>& sizes);
    void compact();

    Rank block_ = 1;
    std::vector<Traffic> pairs_;
    std::array<SizeClass, 65> sizes_{};
};

}  // namespace mpitrace::analyzer
