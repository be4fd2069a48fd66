// Which of a test suite's jobs count, and how many there should be.
#pragma once

#include "check/result.hpp"
#include "commands/command.hpp"

namespace mpitrace::analyzer {

struct JobSelection {
    std::vector<std::string> exclusions;
    std::optional<std::uint64_t> expected;

    Options options();
    [[nodiscard]] bool excludes(const JobPath& job) const { return !patterns_matching(job).empty(); }
    [[nodiscard]] std::vector<std::string> patterns_matching(const JobPath& job) const;
};

/// Applies a selection to jobs as they come.
class JobCensus {
public:
    explicit JobCensus(const JobSelection& selection) : selection_(selection) {}

    /// Counts the job, and says whether to check it.
    bool admit(const JobPath& job);
    /// Adds what was left out, and what is missing.
    void account(CheckResult& result) const;

private:
    const JobSelection& selection_;
    std::uint64_t jobs_ = 0;
    std::uint64_t excluded_ = 0;
    std::map<std::string, std::uint64_t> uses_;
};

}  // namespace mpitrace::analyzer
