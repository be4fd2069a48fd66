// Traces waits back through the ranks that only passed them on, and finds the critical path.
#pragma once

#include <tuple>
#include <vector>

#include "archive/definitions.hpp"

namespace mpitrace::analyzer {

/// The longest waits of the ranks' main threads. Which are kept does not depend on the order in which they
/// come.
class LongWaits {
public:
    struct Wait {
        Ticks from = 0;
        Ticks to = 0;
        Rank rank = 0;
        Rank late = 0;

        [[nodiscard]] Ticks length() const { return to - from; }
    };
    static constexpr std::size_t most = 1U << 19U;

    void add(const Wait& wait);
    void merge(const LongWaits& other);

    [[nodiscard]] Ticks total() const { return total_; }
    /// No shorter wait is kept.
    [[nodiscard]] Ticks shortest() const { return shortest_; }
    [[nodiscard]] const std::vector<Wait>& kept() const { return kept_; }
    auto members() { return std::tie(kept_, shortest_, total_); }

private:
    void keep_from(Ticks shortest);

    std::vector<Wait> kept_;
    Ticks shortest_ = 1;
    Ticks total_ = 0;
};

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

    auto members() { return std::tie(on_path, behind, ahead, caused, sole); }
};

/// `runs` has each rank's run. Only the waits of ranks `in_scope` count, but chains lead through all.
std::vector<RankChains> trace_waits(std::vector<LongWaits::Wait> waits, const std::vector<Span>& runs,
                                    const std::vector<char>& in_scope);

}  // namespace mpitrace::analyzer
