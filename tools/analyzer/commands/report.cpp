#include "commands/check.hpp"
#include "commands/scope.hpp"
#include "report/details.hpp"
#include "report/html/page.hpp"
#include "text/output.hpp"
#include "text/terminal.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

using namespace timeline;

bool is_foreign(const JobPath& job) {
    try {
        return Archive(job, Archive::Foreign::accept).foreign();
    } catch (const std::runtime_error&) {
        return false;
    }
}

/// The jobs that get a timeline: first those with findings, then those that were not seen whole.
std::vector<std::size_t> jobs_to_draw(const CheckResult& result, const std::vector<bool>& foreign) {
    std::vector<std::size_t> chosen;
    const auto choose = [&](std::size_t job) {
        if (chosen.size() < Page::most_jobs && (result.jobs[job].readable || foreign[job]) &&
            std::ranges::find(chosen, job) == chosen.end()) {
            chosen.push_back(job);
        }
    };
    for (const auto& finding : result.findings) {
        if (!finding.jobs.empty()) choose(finding.jobs.front().job);
    }
    for (const bool whole : {false, true}) {
        for (std::size_t job = 0; job < result.jobs.size(); ++job) {
            if (result.jobs[job].whole() == whole) choose(job);
        }
    }
    return chosen;
}

/// The ranks that someone is most likely to look for.
std::vector<Rank> notable_ranks(const CheckResult& result, std::size_t job, const Profile& profile) {
    std::vector<Rank> ranks;
    for (const auto& highlight : profile.highlights) {
        if (highlight.example) ranks.push_back(highlight.example->rank);
    }
    for (std::size_t index = 0; index < std::min<std::size_t>(profile.waits.size(), 3); ++index)
        ranks.push_back(profile.waits[index].late_rank);
    for (std::size_t nth = 0; nth < Finding::most_examples; ++nth) {
        for (const auto& finding : result.findings) {
            if (nth < finding.examples.size() && finding.examples[nth].job == job)
                ranks.push_back(finding.examples[nth].rank);
        }
    }
    return ranks;
}

/// A damaged rank must not cost the verdict its report.
Profile profile_if_possible(const Archive& archive, StackTable& stacks, const Scope& scope) {
    try {
        return profile_of(archive, stacks, scope);
    } catch (const trace::Error& error) {
        Profile none;
        none.scope = scope;
        none.caveats = {std::string("There is no profile: ") + error.what()};
        return none;
    }
}

}  // namespace

int report_command(const Parse& parse) {
    ScopeOptions part;
    CheckOptions check;
    std::vector<std::string> paths;
    parse(part.options() + check.page_options() + job_paths_option(paths));
    check.validate();
    const auto scope = part.scope();
    auto jobs = find_jobs(paths);
    const auto result = check.check(jobs);
    std::erase_if(jobs, [&](const JobPath& job) { return check.excludes(job); });
    if (jobs.empty()) throw std::runtime_error("--exclude-job left no job to report");
    std::vector<bool> foreign;
    for (std::size_t job = 0; job < jobs.size(); ++job)
        foreign.push_back(!result.jobs.at(job).readable && is_foreign(jobs[job]));
    const auto drawn = jobs_to_draw(result, foreign);
    if (drawn.empty() && report_unreadable(result)) return status_unusable;

    Page page(result, drawn);
    StackTable stacks(check.source_root());
    for (const auto job : drawn) {
        const Archive archive(jobs[job], Archive::Foreign::accept);
        const Selection selection(archive, scope);
        CallSites sites(archive.definitions(), stacks);
        const auto profile = profile_if_possible(archive, stacks, scope);
        const auto overview =
            overview_of(archive, sites, selection, notable_ranks(result, job, profile), page.budget());
        page.add({archive, sites, selection, profile, overview});
    }
    const bool checked = std::ranges::find(foreign, false) != foreign.end();
    const auto& file = check.output();
    Output output(file);
    page.write(checked, output.stream());
    output.finish();
    const auto more = jobs.size() > 1 ? " and " + std::to_string(jobs.size() - 1) + " more" : "";
    print_error("wrote " + (file == "-" ? "the report" : file) + " for " + jobs.front().name() + more +
                (checked ? ": " + conclusion_of(result) : ""));
    return 0;
}

}  // namespace mpitrace::analyzer
