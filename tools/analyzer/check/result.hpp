// All that a check has found in some jobs.
#pragma once

#include <algorithm>
#include <functional>

#include "check/endings.hpp"
#include "check/finding.hpp"

namespace mpitrace::analyzer {

enum class Verdict : std::uint8_t { clean, findings, inconclusive };
std::string_view name_of(Verdict verdict);

struct JobReport {
    JobDescription description;  ///< Only the name, if it could not be read.
    bool readable = false;
    Archive::Origin origin = Archive::Origin::finished;
    Rank ranks = 0;
    std::vector<RankEnding> endings;
    std::vector<std::string> problems;  ///< Files that are damaged, and ranks that are missing.
    /// The handles of ranks that ended early, largest first. They have the rule that they would break.
    std::vector<Finding> open_handles;
    bool untraced = false;  ///< It ran, and left nothing to read.
    std::vector<Unchecked> unchecked{};
    std::vector<std::string> remarks{};  ///< Lines on a hang that is not proven.

    /// Whether every rank was seen from start to end.
    [[nodiscard]] bool whole() const;
    /// Whether a report has to say how its ranks ended.
    [[nodiscard]] bool needs_account() const {
        return !whole() || std::ranges::any_of(endings, &RankEnding::has_failed);
    }
    /// The label if there is one, else the path.
    [[nodiscard]] const std::string& title() const;
};

/// How much one line of a suppression file matched.
struct SuppressionUse {
    std::string file;
    std::size_t line = 0;
    std::string text;
    std::uint64_t findings = 0;
    std::uint64_t count = 0;
};

struct CheckResult {
    std::vector<JobReport> jobs;
    std::vector<Finding> findings;      ///< Ranked.
    std::vector<SiteUsage> call_sites;  ///< Each that made a handle, with its worst rank; highest peak first.
    std::vector<std::string> problems;  ///< Reasons beyond any one job to be inconclusive.
    std::vector<std::string> remarks;   ///< Shown, with no bearing on the verdict.
    std::vector<std::string> warnings;  ///< The same, but worth mending.

    /// What the gate took out of `findings`.
    std::vector<Finding> suppressed;
    std::vector<Finding> ignored;
    std::vector<Finding> baselined;
    std::vector<SuppressionUse> suppressions;

    /// Moves the findings that are `accepted` to one of the lists above.
    void set_aside(std::vector<Finding>& list, const std::function<bool(Finding&)>& accepted);

    [[nodiscard]] bool any_readable() const;
    /// Whether there are jobs, and all of each was seen.
    [[nodiscard]] bool whole() const;
    [[nodiscard]] Verdict verdict() const;
    /// 0 for clean, 1 for findings, 3 for inconclusive.
    [[nodiscard]] int exit_status() const;
};

}  // namespace mpitrace::analyzer
