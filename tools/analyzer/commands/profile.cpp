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

int judge_growth(const Diff& diff, double percent) {
    const auto& [before, after] = diff.sides;
    // A run that died early, or lacks a test, would look fast.
    if (!before.whole || !after.whole || before.jobs.size() != after.jobs.size() || diff.speed_up() <= 0) {
        print_error("inconclusive: --fail-above needs two whole runs with the same number of jobs");
        return 3;
    }
    const auto growth = 100 * (after.run_time - before.run_time) / before.run_time;
    if (growth <= percent) return 0;
    print_error(fmt::format("the run time grew by {:.1f}%, and --fail-above allows {:g}%", growth, percent));
    return 1;
}

}  // namespace

int profile_command(const Parse& parse) {
    std::string format;
    std::string file;
    std::string order;
    std::uint64_t depth = 1;
    ProfileView view;
    ScopeOptions part;
    SourceOptions source;
    std::vector<std::string> paths;
    const Options own = {
        {"--format", &format, "FORMAT", "Default: text", {"text", "json", "csv"}},
        {"-o,--output", &file, "FILE", "Write the profile to FILE"},
        {"--table", &view.table, "NAME", "Show only this table (default: all; in CSV, call_sites)",
         profile_table_names()},
        {"--sort",
         &order,
         "KEY",
         "The order of functions, call sites, callbacks and regions (default: total)",
         {"total", "calls", "mean", "p50", "p90", "p99", "max", "bytes", "name"}},
        top_option(view),
        {"--depth", &depth, "N", "Frames of your code that tell call sites apart (default: 1)"}};
    parse(own + job_paths_option(paths) + part.options() + source.options());
    auto scope = part.scope();
    scope.depth = depth;
    if (depth == 0) throw std::runtime_error("--depth must be 1 or more");
    StackTable stacks{source.root()};
    std::vector<Profile> profiles;
    for (const auto& job : find_traced_jobs(paths))
        sort_calls(profiles.emplace_back(profile_of(Archive(job, Archive::Foreign::accept), stacks, scope)),
                   order);

    Output output(file);
    view.colour = output.colour();
    if (format == "json") {
        write_profiles_json(profiles, view, output.stream());
    } else if (format == "csv") {
        write_profiles_csv(profiles, view, output.stream());
    } else {
        write_profiles_text(std::move(profiles), view, output.stream());
    }
    output.finish();
    return 0;
}

int diff_command(const Parse& parse) {
    std::string format;
    std::string file;
    std::optional<double> threshold;
    ProfileView view;
    SourceOptions source;
    std::vector<std::string> paths;
    const Options own = {
        {"--format", &format, "FORMAT", "Default: text", {"text", "json"}},
        {"-o,--output", &file, "FILE", "Write the comparison to FILE"},
        top_option(view),
        {"--fail-above", &threshold, "PERCENT", "Exit with 1 if the run time grew by more than this"},
        {"PATH", &paths, "",
         "The run before and the run after: anchor files, job folders or folders of jobs"}};
    parse(own + source.options());
    if (paths.size() != 2) throw std::runtime_error("diff takes two paths: the run before and the run after");
    const auto diff = diff_of({find_traced_jobs({paths[0]}), find_traced_jobs({paths[1]})}, source.root());
    Output output(file);
    view.colour = output.colour();
    format == "json" ? write_diff_json(diff, output.stream()) : write_diff_text(diff, view, output.stream());
    output.finish();
    return threshold ? judge_growth(diff, *threshold) : 0;
}

}  // namespace mpitrace::analyzer
