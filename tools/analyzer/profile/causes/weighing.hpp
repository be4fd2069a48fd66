// A second look at the ranks: in which stretches the spans of the chains lie.
#pragma once

#include "profile/causes/stretches.hpp"
#include "profile/causes/wait_chains.hpp"

namespace mpitrace::analyzer {

struct WeighedStretches {
    std::vector<StretchTime> on_path;
    std::vector<StretchTime> behind;
    std::vector<StretchTime> ahead;  ///< Each under the rank that was late.

    void merge(const WeighedStretches& other);
    auto members() { return std::tie(on_path, behind, ahead); }
};

/// Reads the ranks that have spans. Throws trace::Error.
WeighedStretches weigh_stretches(const Archive& archive, replay::Period period,
                                 std::vector<RankChains> chains);

}  // namespace mpitrace::analyzer
