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
};

/// A function, call site, callback, region or leak in both runs. Each array is before, then after.
struct Change {
    std::string name;
    std::string rule;  ///< Only of a leak.
    CallSite site;     ///< The later run's, if it has one. May be null.
    std::array<std::uint64_t, 2> count{};
    std::array<double, 2> total{};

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
};

Diff diff_of(const std::array<std::vector<JobPath>, 2>& jobs, const SourceRoot& root);

}  // namespace mpitrace::analyzer
