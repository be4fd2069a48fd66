#include "commands/job_selection.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

std::vector<std::string> names_of(const JobPath& job) {
    std::vector<std::string> names = {job.name(), job.folder.filename()};
    try {
        const auto about = Archive(job, Archive::Foreign::refuse).description();
        const std::filesystem::path program = about.command.substr(0, about.command.find(' '));
        names.insert(names.end(), {about.label, about.command, program.filename()});
    } catch (const std::runtime_error&) {
        // Checking the job says why it cannot be read.
    }
    std::erase(names, "");
    return names;
}

}  // namespace

Options JobSelection::options() {
    return {{"--exclude-job", &exclusions, "PATTERN",
             "Leave out the jobs whose label, program, command or folder matches, such as tests that are "
             "meant to abort; * and ? are wildcards"},
            {"--expect-jobs", &expected, "N",
             "Be inconclusive if fewer than N jobs were traced, excluded ones included"}};
}

std::vector<std::string> JobSelection::patterns_matching(const JobPath& job) const {
    if (exclusions.empty()) return {};
    const auto names = names_of(job);
    auto patterns = exclusions;
    std::erase_if(patterns, [&](const std::string& pattern) {
        // pytest's names have brackets, which fnmatch would read as a set.
        return std::ranges::none_of(names, [&](const std::string& name) {
            return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
        });
    });
    return patterns;
}

bool JobCensus::admit(const JobPath& job) {
    const auto patterns = selection_.patterns_matching(job);
    for (const auto& pattern : std::set(patterns.begin(), patterns.end())) ++uses_[pattern];
    ++jobs_;
    excluded_ += patterns.empty() ? 0 : 1;
    return patterns.empty();
}

void JobCensus::account(CheckResult& result) const {
    for (const auto& pattern : selection_.exclusions) {
        const auto uses = uses_.find(pattern);
        result.remarks.push_back(
            "--exclude-job '" + pattern + "' " +
            (uses == uses_.end() ? "matched no job" : "left out " + counted(uses->second, "job")));
    }
    if (jobs_ > 0 && excluded_ == jobs_) result.problems.emplace_back("--exclude-job left no job to check");

    const auto expected = selection_.expected.value_or(jobs_);
    const auto count = "--expect-jobs is " + std::to_string(expected) + ", and " + counted(jobs_, "job") +
                       (jobs_ == 1 ? " was" : " were") + " traced";
    if (jobs_ > expected) result.remarks.push_back(count + ": raise it, or it will miss an untraced test");
    if (jobs_ < expected) {
        result.problems.push_back(count +
                                  ": a test did not run, or ran without the library because it resets "
                                  "LD_PRELOAD or uses another MPI");
    }
}

}  // namespace mpitrace::analyzer
