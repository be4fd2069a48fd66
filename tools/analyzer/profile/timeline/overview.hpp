// A job's timeline and its live handles, reduced to a size that does not depend on the job's.
#pragma once

#include "archive/call_stack.hpp"
#include "archive/selection.hpp"
#include "profile/timeline/lane.hpp"

namespace mpitrace::analyzer::timeline {

/// One thread of a rank, or the mean of the main threads of several ranks.
struct TimelineRow {
    static constexpr std::size_t deepest_region = 3;

    Rank first = 0;
    Rank last = 0;
    std::uint32_t thread = 0;
    std::array<Lane, deepest_region> regions{};
    Lane calls{};
    Lane callbacks{};
};

struct Arrow {
    std::size_t from = 0;  ///< In Overview::rows.
    std::size_t to = 0;
    Ticks sent = 0;
    Ticks received = 0;
    std::uint64_t bytes = 0;
    std::uint32_t tag = 0;
};

struct HandleSeries {
    HandleKind kind = HandleKind::request;
    CallSite site;  ///< Null for all handles of the kind.
    std::uint64_t open = 0;
    /// For equal parts of the focus, the most that each rank had at once, summed over ranks.
    std::vector<std::uint64_t> levels;
};

struct Overview {
    /// From the end of MPI's start-up to the start of its shut-down, within the selection.
    Ticks focus_from = 0;
    Ticks focus_to = 0;
    std::vector<TimelineRow> rows;
    std::size_t ranks_per_row = 1;
    std::uint64_t threads_left_out = 0;
    std::vector<Arrow> arrows;
    std::uint64_t messages_per_arrow = 1;
    std::vector<HandleSeries> handles;  ///< The kinds; then the sites, those with the most open first.
    std::vector<std::string> damage;
};

struct OverviewBudget {
    std::size_t slices = 0;
    std::size_t arrows = 0;
    std::size_t rows = 0;
};

/// If ranks have to share rows, the first of `notable` get rows of their own too. Reads each event once.
Overview overview_of(const Archive& archive, CallSites& sites, const Selection& selection,
                     const std::vector<Rank>& notable, const OverviewBudget& budget);

}  // namespace mpitrace::analyzer::timeline
