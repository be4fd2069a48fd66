// The part of `check` that other commands share.
#pragma once

#include <functional>

#include "check/gate/gate.hpp"
#include "check/rules/checker.hpp"
#include "commands/command.hpp"
#include "commands/job_selection.hpp"
#include "report/formats.hpp"

namespace mpitrace::analyzer {

/// The options that decide at which frame a call is reported.
class SourceOptions {
public:
    Options options();
    [[nodiscard]] SourceRoot root() const { return SourceRoot(folder_, Wrappers(wrappers_)); }

private:
    std::string folder_;
    std::vector<std::string> wrappers_;
};

/// Prints the problems of jobs that could not be read, and says whether that was all of them.
bool report_unreadable(const CheckResult& result);

using JobSink = std::function<void(const JobPath&)>;

/// The options that decide what is found and how it is reported.
class CheckOptions {
public:
    Options options();
    /// Only those that `report` takes. Its page is the output, so that it cannot name one of the gate's
    /// files.
    Options page_options();
    [[nodiscard]] const std::string& output() const { return output_; }
    /// Throws for bad usage. It reads the gate's files, so call it first, and before any long work.
    void validate();
    [[nodiscard]] CheckResult check(const std::vector<JobPath>& jobs) const;
    /// Checks the jobs that `source` hands over, each at once: it may then be deleted.
    [[nodiscard]] CheckResult check(const std::function<void(const JobSink&)>& source) const;
    /// The verdict on one job of a suite.
    [[nodiscard]] CheckResult check_alone(const JobPath& job) const;
    [[nodiscard]] bool excludes(const JobPath& job) const {
        return !selection_.patterns_matching(job).empty();
    }
    [[nodiscard]] bool is_strict() const { return gate_settings_.strict; }
    [[nodiscard]] SourceRoot source_root() const { return source_.root(); }
    /// Writes each report that was asked for, and returns check's exit status.
    [[nodiscard]] int report(const CheckResult& result) const;

private:
    Options verdict_options();
    /// Each format with its file, which is empty for stdout.
    [[nodiscard]] std::vector<std::pair<const Format*, std::string>> reports() const;
    void protect_gate_files() const;

    Checkpoints checkpoints_;
    GateSettings gate_settings_;
    std::optional<Gate> gate_;
    bool races_ = false;
    bool gen_suppressions_ = false;
    std::vector<std::string> formats_;
    std::string output_;
    SourceOptions source_;
    bool call_sites_ = false;
    JobSelection selection_;
};

}  // namespace mpitrace::analyzer
