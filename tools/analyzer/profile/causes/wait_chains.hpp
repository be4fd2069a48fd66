// Traces waits back through the ranks that only passed them on, and finds the critical path.
#pragma once

#include <map>

#include "profile/causes/longest.hpp"

namespace mpitrace::analyzer {

/// Of a main thread, for another rank.
struct LongWait {
    Ticks from = 0;
    Ticks to = 0;
    Rank rank = 0;
    Rank late = 0;
    /// Not 0 if a transfer stood still. The blame then ends here, since the late rank had done its part.
    std::uint32_t stall = 0;

    [[nodiscard]] Ticks length() const { return to - from; }
};
using LongWaits = Longest<LongWait, 1U << 18U>;

struct Span {
    Ticks from = 0;
    Ticks to = 0;
    double weight = 1;
    Rank late = 0;  ///< Of RankChains::ahead.
};

/// What the chains say of one rank. Each list is in the order of time, and its spans do not overlap.
struct RankChains {
    std::vector<Span> on_path;
    /// Where it fell behind those who then waited for it. The weight is the waiting that each tick has
    /// caused, directly and down the chain.
    std::vector<Span> behind;
    /// The same times on the ranks that waited, with which those are to be compared.
    std::vector<Span> ahead;
    double caused = 0;  ///< Ticks of waiting that end at this rank.
    Ticks sole = 0;     ///< Its time on the path in which all who next needed it were waiting already.
    std::map<std::uint32_t, Ticks> stalled;  ///< By LongWait::stall: its waits through which the path leads.

    auto members() { return std::tie(on_path, behind, ahead, caused, sole, stalled); }
};

/// `runs` has each rank's run. Only the waits of ranks `in_scope` count, but chains lead through all.
std::vector<RankChains> trace_waits(std::vector<LongWait> waits, const std::vector<Span>& runs,
                                    const std::vector<char>& in_scope);

}  // namespace mpitrace::analyzer
