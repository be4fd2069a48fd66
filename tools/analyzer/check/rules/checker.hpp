// Runs every rule over some jobs.
#pragma once

#include "check/checkpoints.hpp"
#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Takes jobs one at a time, and merges their findings.
class Checker {
public:
    explicit Checker(StackTable& stacks, Checkpoints checkpoints = {}, bool races = false)
        : stacks_(stacks), checkpoints_(std::move(checkpoints)), races_(races) {}

    /// A job that cannot be read gets a report that says why.
    void add(const JobPath& job);
    void add(const Archive& archive);
    CheckResult finish() &&;

private:
    StackTable& stacks_;
    Checkpoints checkpoints_;
    bool races_;
    CheckResult result_;
    Findings findings_;
    std::map<std::pair<HandleKind, const CallStack*>, SiteUsage> sites_;
};

CheckResult check_jobs(const std::vector<JobPath>& jobs, const SourceRoot& root,
                       const Checkpoints& checkpoints = {}, bool races = false);

}  // namespace mpitrace::analyzer
