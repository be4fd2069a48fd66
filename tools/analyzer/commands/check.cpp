#include "commands/check.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "commands/marks.hpp"
#include "text/numbers.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {

Options SourceOptions::options() {
    return {{"--source-root", &folder_, "DIR",
             "Where your own code is; paths are shown relative to it (default: the current git checkout or "
             "folder)"},
            {"--wrapper", &wrappers_, "NAME",
             "A function or file of yours that only passes MPI calls on, so that they are reported "
             "at its caller; may have wildcards and be repeated"}};
}

bool report_unreadable(const CheckResult& result) {
    if (result.jobs.empty() || result.any_readable()) return false;
    if (std::ranges::any_of(result.jobs, &JobReport::untraced)) return false;
    for (const auto& job : result.jobs) {
        for (const auto& problem : job.problems) print_error(problem);
    }
    return true;
}

Options CheckOptions::verdict_options() {
    return {
        {"--fail-on", &gate_settings_.fail_on, "RULES",
         "The rules that fail the gate: names, error, warning or none, with commas (default: error)"},
        {"--strict", &gate_settings_.strict, "",
         "Make errors of the warnings about misuse, and be inconclusive where it could not be looked for"},
        {"--races", &races_, "", "Also show the wildcard receives that could have matched another message"},
        {"--only-repeated-leaks", &gate_settings_.only_repeated_leaks, "",
         "Let a leak pass the gate if no rank has it more than once"},
        {"--ignore", &gate_settings_.ignore, "RULES", "Leave out the findings of these rules"},
        {"--suppressions", &gate_settings_.suppressions, "FILE",
         "Leave out the findings that FILE matches; may be repeated"},
        {"--baseline", &gate_settings_.baseline, "FILE", "Report only what is new or worse than in FILE"}};
}

Options CheckOptions::page_options() {
    output_ = "report.html";
    return Options{{"-o,--output", &output_, "FILE", "The page to write (default: report.html)"}} +
           verdict_options() + selection_.options() + source_.options();
}

Options CheckOptions::options() {
    const Options first = {
        {"--format", &formats_, "FORMAT[=FILE]",
         "One of " + comma_list(all_formats(), &Format::name) + "; repeat it for several (default: text)"},
        {"-o,--output", &output_, "FILE", "Write the report to FILE"}};
    const Options more = {
        {"--write-baseline", &gate_settings_.write_baseline, "FILE",
         "Accept the findings, and list them in FILE"},
        {"--gen-suppressions", &gen_suppressions_, "", "Print a suppression file for the findings"},
        {"--from-checkpoint", &checkpoints_.from, "NAME",
         "Take as leaks only the handles made after this checkpoint,"},
        {"--to-checkpoint", &checkpoints_.to, "NAME", "and not released before this one"},
        {"--call-sites", &call_sites_, "", "List the peak and trend of every call site that made a handle"}};
    return first + verdict_options() + more + selection_.options() + source_.options();
}

std::vector<std::pair<const Format*, std::string>> CheckOptions::reports() const {
    std::vector<std::pair<const Format*, std::string>> reports;
    std::set<std::filesystem::path> taken;
    auto requests = formats_;
    if (gen_suppressions_) requests.emplace_back("suppressions");
    if (requests.empty()) requests.emplace_back("text");
    for (const auto& request : requests) {
        const auto equals = request.find('=');
        auto file = equals == std::string::npos ? output_ : request.substr(equals + 1);
        if (file == "-") file.clear();
        reports.emplace_back(&format_named(request.substr(0, equals)), file);
        if (!taken.insert(std::filesystem::path(file).lexically_normal()).second) {
            throw std::runtime_error("two reports would go to " + (file.empty() ? "standard output" : file) +
                                     ": give each its own file with --format FORMAT=FILE");
        }
    }
    // -o is never ignored: if every format has a file of its own, it gets the text.
    if (!output_.empty() &&
        !taken.contains(std::filesystem::path(output_ == "-" ? "" : output_).lexically_normal())) {
        reports.emplace_back(&format_named("text"), output_);
    }
    const auto summary = step_summary_file();
    const auto for_github = [](const auto& report) { return report.first->name == "github"; };
    if (!summary.empty() && !taken.contains(std::filesystem::path(summary).lexically_normal()) &&
        std::ranges::any_of(reports, for_github)) {
        reports.emplace_back(&format_named("markdown"), summary);
    }
    return reports;
}

void CheckOptions::protect_gate_files() const {
    const auto resolved = [](const std::string& file) {
        std::error_code error;
        return std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
    };
    auto files = gate_settings_.suppressions;
    files.insert(files.end(), {gate_settings_.baseline, gate_settings_.write_baseline});
    for (const auto& report : reports()) {
        for (const auto& file : files) {
            if (file.empty() || report.second.empty() || resolved(file) != resolved(report.second)) continue;
            throw std::runtime_error("a report would overwrite " + file + ": give it a file of its own");
        }
    }
}

void CheckOptions::validate() {
    if (checkpoints_.from.empty() != checkpoints_.to.empty())
        throw std::runtime_error("--from-checkpoint and --to-checkpoint go together");
    protect_gate_files();
    gate_.emplace(gate_settings_);
}

CheckResult CheckOptions::check(const std::vector<JobPath>& jobs) const {
    return check([&](const JobSink& add) { std::for_each(jobs.begin(), jobs.end(), add); });
}

CheckResult CheckOptions::check(const std::function<void(const JobSink&)>& source) const {
    StackTable stacks(source_.root());
    Checker checker(stacks, checkpoints_, races_);
    std::vector<JobSelection::Patterns> matches;
    source([&](const JobPath& job) {
        if (matches.emplace_back(selection_.patterns_matching(job)).empty()) checker.add(job);
    });
    auto result = std::move(checker).finish();
    selection_.account(matches, result);
    gate_.value().apply(result);
    return result;
}

CheckResult CheckOptions::check_alone(const JobPath& job) const {
    auto result = check_jobs({job}, source_.root(), checkpoints_, races_);
    gate_.value().apply(result);
    return result;
}

int CheckOptions::report(const CheckResult& result) const {
    for (const auto& line : gate_.value().write_baseline(result)) print_error(line);
    for (const auto& [format, file] : reports()) {
        Output output(file);
        format->write(result, {output.colour(), call_sites_}, output.stream());
        output.finish();
    }
    return result.exit_status();
}

int check_command(const Parse& parse) {
    CheckOptions check;
    std::vector<std::string> paths;
    bool mark = false;
    const Options own = {
        {"--mark", &mark, "", "Add markers to the archive for the findings that involve several ranks"}};
    parse(check.options() + own + job_paths_option(paths));
    check.validate();
    const auto result = check.check(find_jobs(paths));
    if (mark) mark_findings(result, true);
    return report_unreadable(result) ? status_unusable : check.report(result);
}

}  // namespace mpitrace::analyzer
