// What changed between two runs.
#pragma once

#include "archive/jobs.hpp"
#include "profile/profile.hpp"

namespace mpitrace::analyzer {

/// One side of a comparison. Several jobs are added up.
struct DiffSide {
    std::vector<std::string> jobs;
    double run_time = 0;
    double mpi_time = 0;
    double waiting = 0;
    std::uint64_t ranks = 0;
    double cost = 0;  ///< Each job's run time, times its ranks.
    bool whole = true;

    /// From a sum over ranks to their mean.
    [[nodiscard]] double per_rank(double sum) const {
        return sum * static_cast<double>(jobs.size()) / static_cast<double>(ranks);
    }
};

/// A function, call site, callback, region or leak in both runs. Each array is before, then after.
struct Change {
    std::string name;
    std::string rule;  ///< Only of a leak.
    CallSite site;     ///< The later run's, if it has one. May be null.
    std::array<std::uint64_t, 2> count{};
    std::array<double, 2> total{};
    bool outside_run = false;

    [[nodiscard]] double slower() const { return total[1] - total[0]; }
    /// Of a leak: "new", "more", "fewer", "gone" or "same".
    [[nodiscard]] std::string_view fate() const;
};

/// Times are sorted by how much they grew, and leaks by how much their count did.
struct Diff {
    std::array<DiffSide, 2> sides;
    std::vector<std::string> caveats;
    std::vector<Change> functions;
    std::vector<Change> call_sites;
    std::vector<Change> callbacks;
    std::vector<Change> regions;
    bool leaks_compared = true;  ///< Only if both runs were seen whole, by mpitrace.
    std::vector<Change> leaks;
    /// If the jobs differ in size: the call sites, and the time outside MPI, whose sum over ranks grew. With
    /// perfect scaling none would.
    std::vector<Change> scaling;

    [[nodiscard]] bool resized() const { return sides[0].per_rank(1) != sides[1].per_rank(1); }
    /// Both are 0 if the later run took no time.
    [[nodiscard]] double speed_up() const {
        return sides[1].run_time > 0 ? sides[0].run_time / sides[1].run_time : 0;
    }
    [[nodiscard]] double efficiency() const { return sides[1].cost > 0 ? sides[0].cost / sides[1].cost : 0; }
};

Diff diff_of(const std::array<std::vector<JobPath>, 2>& jobs, const SourceRoot& root);

}  // namespace mpitrace::analyzer
