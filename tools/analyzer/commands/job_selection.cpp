#include "commands/job_selection.hpp"

#include <fnmatch.h>

#include <algorithm>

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

JobSelection::Patterns JobSelection::patterns_matching(const JobPath& job) const {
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

void JobSelection::account(const std::vector<Patterns>& matches, CheckResult& result) const {
    for (const auto& pattern : exclusions) {
        const auto uses = std::ranges::count_if(
            matches, [&](const Patterns& of_job) { return std::ranges::count(of_job, pattern) > 0; });
        result.remarks.push_back("--exclude-job '" + pattern + "' " +
                                 (uses == 0 ? "matched no job" : "left out " + counted(uses, "job")));
    }
    const auto jobs = matches.size();
    if (jobs > 0 && std::ranges::count(matches, Patterns()) == 0)
        result.problems.emplace_back("--exclude-job left no job to check");

    if (!expected) return;
    const auto count = "--expect-jobs is " + std::to_string(*expected) + ", and " + counted(jobs, "job") +
                       (jobs == 1 ? " was" : " were") + " traced";
    if (jobs > expected) result.remarks.push_back(count + ": raise it, or it will miss an untraced test");
    if (jobs < expected) {
        result.problems.push_back(count +
                                  ": a test did not run, or ran without the library because it resets "
                                  "LD_PRELOAD or uses another MPI");
    }
}

}  // namespace mpitrace::analyzer
