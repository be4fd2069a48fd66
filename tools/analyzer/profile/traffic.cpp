#include "profile/traffic.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

void JobTraffic::add(Rank from, const RankTraffic& sent) {
    sent.pairs_.for_each([&](const Traffic& pair) {
        pairs_.push_back({from, pair.to, pair.messages, pair.bytes});
    });
    if (pairs_.size() > 2 * most_pairs) compact();
    add_sizes(sent.sizes_);
}

void JobTraffic::merge(const JobTraffic& other) {
    block_ = std::max(block_, other.block_);
    pairs_.insert(pairs_.end(), other.pairs_.begin(), other.pairs_.end());
    compact();
    add_sizes(other.sizes_);
}

void JobTraffic::add_sizes(const std::array<SizeClass, 65>& sizes) {
    for (std::size_t bits = 0; bits < sizes_.size(); ++bits) {
        sizes_[bits].messages += sizes[bits].messages;
        sizes_[bits].bytes += sizes[bits].bytes;
    }
}

void JobTraffic::compact() {
    const auto key = [](const Traffic& pair) { return std::pair(pair.from, pair.to); };
    for (;; block_ *= 2) {
        for (auto& pair : pairs_) {
            pair.from -= pair.from % block_;
            pair.to -= pair.to % block_;
        }
        std::ranges::sort(pairs_, {}, key);
        std::size_t kept = 0;
        for (const auto& pair : pairs_) {
            if (kept > 0 && key(pairs_[kept - 1]) == key(pair)) {
                pairs_[kept - 1].messages += pair.messages;
                pairs_[kept - 1].bytes += pair.bytes;
            } else {
                pairs_[kept++] = pair;
            }
        }
        pairs_.resize(kept);
        if (kept <= most_pairs) return;
    }
}

std::pair<std::vector<Traffic>, Rank> JobTraffic::finish() && {
    compact();
    return {std::move(pairs_), block_};
}

std::vector<SizeClass> JobTraffic::sizes() const {
    std::vector<SizeClass> used;
    for (std::size_t bits = 0; bits < sizes_.size(); ++bits) {
        const auto least = bits == 0 ? 0 : std::uint64_t{1} << (bits - 1);
        const auto& size = sizes_[bits];
        if (size.messages > 0)
            used.push_back({least, bits == 0 ? 0 : 2 * least - 1, size.messages, size.bytes});
    }
    return used;
}

}  // namespace mpitrace::analyzer
