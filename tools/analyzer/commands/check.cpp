#include "commands/check.hpp"

#include <set>
#include <stdexcept>

#include "report/output.hpp"
#include "report/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

class CheckCommand : public Command {
public:
    Options options() override {
        auto options = check_.options();
        options.push_back(job_paths_option(paths_));
        return options;
    }

    int run() override {
        check_.validate();
        const auto result = check_.check(find_jobs(paths_));
        return report_unreadable(result) ? status_unusable : check_.report(result);
    }

private:
    CheckOptions check_;
    std::vector<std::string> paths_;
};

}  // namespace

Option source_root_option(std::string& folder) {
    return {"--source-root", &folder, "DIR",
            "Where your own code is; paths are shown relative to it (default: the current git checkout or "
            "folder)"};
}

bool report_unreadable(const CheckResult& result) {
    if (result.any_readable()) return false;
    for (const auto& job : result.jobs) {
        for (const auto& problem : job.problems) print_error(problem);
    }
    return true;
}

Options CheckOptions::options() {
    std::string names;
    for (const auto& format : all_formats()) names += (names.empty() ? "" : ", ") + std::string(format.name);
    return {
        {"--format", &formats_, "FORMAT[=FILE]",
         "One of " + names + "; repeat it for several (default: text)"},
        {"-o,--output", &output_, "FILE", "Write the report to FILE"},
        source_root_option(source_root_),
        {"--call-sites", &call_sites_, "", "List the peak and trend of every call site that made a handle"},
    };
}

std::vector<std::pair<const Format*, std::string>> CheckOptions::reports() const {
    std::vector<std::pair<const Format*, std::string>> reports;
    std::set<std::filesystem::path> taken;
    for (const auto& request : formats_.empty() ? std::vector<std::string>{"text"} : formats_) {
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
    return reports;
}

void CheckOptions::validate() const { static_cast<void>(reports()); }

CheckResult CheckOptions::check(const std::vector<JobPath>& jobs) const {
    return check_jobs(jobs, SourceRoot(source_root_));
}

int CheckOptions::report(const CheckResult& result) const {
    for (const auto& [format, file] : reports()) {
        Output output(file);
        format->write(result, {output.colour(), call_sites_}, output.stream());
        output.finish();
    }
    return result.exit_status();
}

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace mpitrace::analyzer
