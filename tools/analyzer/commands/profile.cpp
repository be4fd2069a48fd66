// The commands profile and diff.
#include <algorithm>
#include <charconv>

#include "commands/check.hpp"
#include "report/output.hpp"
#include "report/profile_report.hpp"

namespace mpitrace::analyzer {
namespace {

/// "0,4-7"
std::vector<Rank> parse_ranks(const std::string& text) {
    std::vector<std::pair<Rank, Rank>> ranges;
    const auto* end = text.data() + text.size();
    for (const auto* at = text.data(); !text.empty();) {
        auto& range = ranges.emplace_back();
        auto read = std::from_chars(at, end, range.first);
        range.second = range.first;
        if (read.ec == std::errc{} && read.ptr != end && *read.ptr == '-')
            read = std::from_chars(read.ptr + 1, end, range.second);
        if (read.ec != std::errc{} || range.second < range.first || range.second >= limit::ranks ||
            (read.ptr != end && *read.ptr != ','))
            throw std::runtime_error("--ranks: '" + text + "' is not a list of ranks such as 0,4-7");
        if (read.ptr == end) break;
        at = read.ptr + 1;
    }
    std::sort(ranges.begin(), ranges.end());
    std::vector<Rank> ranks;
    for (const auto& [first, last] : ranges) {
        for (auto rank = ranks.empty() ? first : std::max(first, ranks.back() + 1); rank <= last; ++rank)
            ranks.push_back(rank);
    }
    return ranks;
}

double figure_of(const CallProfile& row, std::string_view name) {
    if (name == "calls" || name == "bytes")
        return static_cast<double>(name == "calls" ? row.calls : row.bytes());
    if (name.starts_with('p')) return name == "p50" ? row.p50 : name == "p90" ? row.p90 : row.p99;
    return name == "mean" ? row.mean() : name == "max" ? row.longest : row.total;
}

void sort_calls(Profile& profile, std::string_view key) {
    for (auto* table : {&profile.functions, &profile.call_sites, &profile.callbacks, &profile.regions}) {
        std::stable_sort(table->begin(), table->end(), [&](const CallProfile& a, const CallProfile& b) {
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
        return {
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
            {"--ranks", &ranks_, "LIST", "Only these ranks, such as 0,4-7"},
            {"--from", &scope_.from, "SECONDS", "Only from this time after the job's start"},
            {"--to", &scope_.to, "SECONDS", "Only up to this time"},
            {"--depth", &scope_.depth, "N", "Frames of your code that tell call sites apart (default: 1)"},
            source_root_option(source_root_),
            job_paths_option(paths_)};
    }

    int run() override {
        scope_.ranks = parse_ranks(ranks_);
        if (scope_.to && *scope_.to <= scope_.from)
            throw std::runtime_error("--to must be later than --from");
        if (scope_.depth == 0) throw std::runtime_error("--depth must be 1 or more");
        StackTable stacks{SourceRoot(source_root_)};
        std::vector<Profile> profiles;
        for (const auto& job : find_jobs(paths_))
            sort_calls(
                profiles.emplace_back(profile_of(Archive(job, Archive::Foreign::accept), stacks, scope_)),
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
    ProfileScope scope_;
    ProfileView view_;
    std::string format_;
    std::string output_;
    std::string sort_;
    std::string ranks_;
    std::string source_root_;
    std::vector<std::string> paths_;
};

class DiffCommand : public Command {
public:
    Options options() override {
        return {{"--format", &format_, "FORMAT", "Default: text", {"text", "json"}},
                {"-o,--output", &output_, "FILE", "Write the comparison to FILE"},
                top_option(view_),
                source_root_option(source_root_),
                {"PATH", &paths_, "",
                 "The run before and the run after: anchor files, job folders or folders of jobs"}};
    }

    int run() override {
        if (paths_.size() != 2)
            throw std::runtime_error("diff takes two paths: the run before and the run after");
        const auto diff = diff_of({find_jobs({paths_[0]}), find_jobs({paths_[1]})}, SourceRoot(source_root_));
        Output output(output_);
        view_.colour = output.colour();
        format_ == "json" ? write_diff_json(diff, output.stream())
                          : write_diff_text(diff, view_, output.stream());
        output.finish();
        return 0;
    }

private:
    ProfileView view_;
    std::string format_;
    std::string output_;
    std::string source_root_;
    std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_profile_command() { return std::make_unique<ProfileCommand>(); }
std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace mpitrace::analyzer
