#include "archive/rank_set.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

RankSet::RankSet(std::vector<Rank> ranks) {
    std::ranges::sort(ranks);
    for (const auto rank : ranks) add(rank);
}

void RankSet::add_range(Rank first, Rank last) {
    const auto begin = std::partition_point(ranges_.begin(), ranges_.end(),
                                            [&](const auto& range) { return range.second + 1 < first; });
    auto end = begin;
    for (; end != ranges_.end() && end->first <= last + 1; ++end) {
        first = std::min(first, end->first);
        last = std::max(last, end->second);
    }
    if (begin == end) return void(ranges_.emplace(begin, first, last));
    *begin = {first, last};
    ranges_.erase(begin + 1, end);
}

void RankSet::add(const RankSet& other) {
    for (const auto& [first, last] : other.ranges_) add_range(first, last);
}

std::size_t RankSet::size() const {
    std::size_t count = 0;
    for (const auto& [first, last] : ranges_) count += last - first + 1;
    return count;
}

std::vector<Rank> RankSet::list() const {
    std::vector<Rank> ranks;
    for (const auto& [first, last] : ranges_) {
        for (auto rank = first; rank <= last; ++rank) ranks.push_back(rank);
    }
    return ranks;
}

std::string RankSet::text() const {
    constexpr std::size_t most_ranges = 12;
    auto left = size();
    std::string text = left == 1 ? "rank " : "ranks ";
    for (std::size_t i = 0; i < std::min(ranges_.size(), most_ranges); ++i) {
        const auto [first, last] = ranges_[i];
        text +=
            (i == 0 ? "" : ", ") + std::to_string(first) + (last == first ? "" : "-" + std::to_string(last));
        left -= last - first + 1;
    }
    return left == 0 ? text : text + " and " + std::to_string(left) + " more";
}

}  // namespace mpitrace::analyzer
