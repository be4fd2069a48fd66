// The commands profile and diff.
#include <fmt/core.h>

#include <algorithm>

#include "commands/check.hpp"
#include "commands/scope.hpp"
#include "report/profile_report.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

double figure_of(const CallProfile& row, std::string_view name) {
    if (name == "calls" || name == "bytes")
        return static_cast<double>(name == "calls" ? row.calls : row.bytes());
    if (name.starts_with('p')) return name == "p50" ? row.p50 : name == "p90" ? row.p90 : row.p99;
    return name == "mean" ? row.mean() : name == "max" ? row.longest : row.total;
}

void sort_calls(Profile& profile, std::string_view key) {
    for (auto* table : {&profile.functions, &profile.call_sites, &profile.callbacks, &profile.regions}) {
        std::ranges::stable_sort(*table, [&](const CallProfile& a, const CallProfile& b) {
            return key == "name" ? a.name < b.name : figure_of(a, key) > figure_of(b, key);
        });
    }
}

Option top_option(ProfileView& view) {
    return {"--top", &view.top, "N", "Rows of each table in text; 0 for all (default: 10)"};
}

class ProfileCommand : public Command {
public:
    Options options() override {
        Options options = {
            {"--format", &format_, "FORMAT", "Default: text", {"text", "json", "csv"}},
            {"-o,--output", &output_, "FILE", "Write the profile to FILE"},
            {"--table", &view_.table, "NAME", "Show only this table (default: all; in CSV, call_sites)",
             profile_table_names()},
            {"--sort",
             &sort_,
             "KEY",
             "The order of functions, call sites, callbacks and regions (default: total)",
             {"total", "calls", "mean", "p50", "p90", "p99", "max", "bytes", "name"}},
            top_option(view_),
            {"--depth", &depth_, "N", "Frames of your code that tell call sites apart (default: 1)"}};
        return options + job_paths_option(paths_) + scope_.options() + source_.options();
    }

    int run() override {
        auto scope = scope_.scope();
        scope.depth = depth_;
        if (depth_ == 0) throw std::runtime_error("--depth must be 1 or more");
        StackTable stacks{source_.root()};
        std::vector<Profile> profiles;
        for (const auto& job : find_traced_jobs(paths_))
            sort_calls(
                profiles.emplace_back(profile_of(Archive(job, Archive::Foreign::accept), stacks, scope)),
                sort_);

        Output output(output_);
        view_.colour = output.colour();
        if (format_ == "json") {
            write_profiles_json(profiles, view_, output.stream());
        } else if (format_ == "csv") {
            write_profiles_csv(profiles, view_, output.stream());
        } else {
            write_profiles_text(std::move(profiles), view_, output.stream());
        }
        output.finish();
        return 0;
    }

private:
    ScopeOptions scope_;
    std::uint64_t depth_ = 1;
    ProfileView view_;
    std::string format_;
    std::string output_;
    std::string sort_;
    SourceOptions source_;
    std::vector<std::string> paths_;
};

class DiffCommand : public Command {
public:
    Options options() override {
        const Options options = {
            {"--format", &format_, "FORMAT", "Default: text", {"text", "json"}},
            {"-o,--output", &output_, "FILE", "Write the comparison to FILE"},
            top_option(view_),
            {"--fail-above", &threshold_, "PERCENT", "Exit with 1 if the run time grew by more than this"},
            {"PATH", &paths_, "",
             "The run before and the run after: anchor files, job folders or folders of jobs"}};
        return options + source_.options();
    }

    int run() override {
        if (paths_.size() != 2)
            throw std::runtime_error("diff takes two paths: the run before and the run after");
        const auto diff =
            diff_of({find_traced_jobs({paths_[0]}), find_traced_jobs({paths_[1]})}, source_.root());
        Output output(output_);
        view_.colour = output.colour();
        format_ == "json" ? write_diff_json(diff, output.stream())
                          : write_diff_text(diff, view_, output.stream());
        output.finish();
        return threshold_ ? judge(diff, *threshold_) : 0;
    }

private:
    static int judge(const Diff& diff, double percent) {
        const auto& [before, after] = diff.sides;
        // A run that died early, or lacks a test, would look fast.
        if (!before.whole || !after.whole || before.jobs.size() != after.jobs.size() ||
            diff.speed_up() <= 0) {
            print_error("inconclusive: --fail-above needs two whole runs with the same number of jobs");
            return 3;
        }
        const auto growth = 100 * (after.run_time - before.run_time) / before.run_time;
        if (growth <= percent) return 0;
        print_error(
            fmt::format("the run time grew by {:.1f}%, and --fail-above allows {:g}%", growth, percent));
        return 1;
    }

    std::optional<double> threshold_;
    ProfileView view_;
    std::string format_;
    std::string output_;
    SourceOptions source_;
    std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_profile_command() { return std::make_unique<ProfileCommand>(); }
std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace mpitrace::analyzer
