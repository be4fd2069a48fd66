#include "profile/traffic.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

void TrafficTotals::widen_blocks() {
    const auto narrow = pairs();
    pairs_ = {};
    block_ *= 2;
    for (const auto& pair : narrow) add(pair);
}

void TrafficTotals::merge(const TrafficTotals& other) {
    while (block_ < other.block_) widen_blocks();
    for (const auto& pair : other.pairs()) add(pair);
    for (std::size_t bits = 0; bits < sizes_.size(); ++bits) sizes_[bits].add(other.sizes_[bits]);
}

std::vector<Traffic> TrafficTotals::pairs() const {
    std::vector<Traffic> all;
    pairs_.for_each([&](const Traffic& pair) { all.push_back(pair); });
    std::ranges::sort(all, {}, [](const Traffic& pair) { return std::pair(pair.from, pair.to); });
    return all;
}

std::vector<SizeClass> TrafficTotals::sizes() const {
    std::vector<SizeClass> used;
    for (std::size_t bits = 0; bits < sizes_.size(); ++bits) {
        const auto least = bits == 0 ? 0 : std::uint64_t{1} << (bits - 1);
        const auto& size = sizes_[bits];
        if (size.count > 0) used.push_back({least, bits == 0 ? 0 : 2 * least - 1, size.count, size.bytes});
    }
    return used;
}

}  // namespace mpitrace::analyzer
