// Which of a test suite's jobs count, and how many there should be.
#pragma once

#include "check/result.hpp"
#include "commands/command.hpp"

namespace mpitrace::analyzer {

struct JobSelection {
    using Patterns = std::vector<std::string>;

    Patterns exclusions;
    std::optional<std::uint64_t> expected;

    Options options();
    /// The job is to be checked if there are none.
    [[nodiscard]] Patterns patterns_matching(const JobPath& job) const;
    /// Adds what was left out, and what is missing. `matches` has the above for each job.
    void account(const std::vector<Patterns>& matches, CheckResult& result) const;
};

}  // namespace mpitrace::analyzer
