#pragma once

#include <string>
#include <utility>
#include <vector>

#include "archive/definitions.hpp"

namespace mpitrace::analyzer {

/// Ranks, kept as ranges. Adding them in rising order takes constant time.
class RankSet {
public:
    RankSet() = default;
    explicit RankSet(Rank rank) { add(rank); }
    explicit RankSet(std::vector<Rank> ranks);

    void add(Rank rank) { add_range(rank, rank); }
    void add_range(Rank first, Rank last);
    void add(const RankSet& other);

    [[nodiscard]] bool empty() const { return ranges_.empty(); }
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] std::vector<Rank> list() const;
    /// The first and the last rank of each.
    [[nodiscard]] const std::vector<std::pair<Rank, Rank>>& ranges() const { return ranges_; }
    /// "rank 3" or "ranks 0-3, 7"; a long list is cut, and says so.
    [[nodiscard]] std::string text() const;

private:
    std::vector<std::pair<Rank, Rank>> ranges_;
};

}  // namespace mpitrace::analyzer
