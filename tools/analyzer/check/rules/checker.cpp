#include "check/rules/checker.hpp"

#include <algorithm>

#include "check/rank_state.hpp"
#include "check/rules/detectors.hpp"

namespace mpitrace::analyzer {
namespace {

struct RankPart {
    RankState state;
    std::vector<Finding> findings;
    std::vector<Finding> open_handles;
    std::string checkpoint_problem{};
};

std::vector<Finding> detect(const Job& job, const RankState& state, std::span<const RankDetector> detectors) {
    Findings found;
    for (const auto detector : detectors) detector(job, state, found);
    auto findings = std::move(found).take();
    for (auto& finding : findings) finding.assign_to(state.rank);
    return findings;
}

RankPart check_rank(const Job& job, RankState state, const Checkpoints& checkpoints) {
    RankPart part{std::move(state), {}, {}};
    part.findings = detect(job, part.state, rank_detectors());
    part.open_handles = detect(job, part.state, std::array{list_open_handles});
    if (checkpoints.from.empty()) return part;

    std::erase_if(part.findings, [](const Finding& finding) { return finding.rule->is_leak(); });
    const auto rank = part.state.rank;
    auto between = leaks_between(job, rank, checkpoints);
    for (const auto& open : between.open)
        part.findings.emplace_back(leak_at_checkpoint(job, part.state, open, checkpoints)).assign_to(rank);
    part.checkpoint_problem = std::move(between.problem);
    return part;
}

void assign_to_job(Finding& finding, std::size_t job) {
    finding.jobs = {{job, finding.count, finding.ranks}};
    for (auto& example : finding.examples) example.job = job;
    if (finding.rank_counts.empty()) {
        for (const auto rank : finding.ranks.list())
            finding.add_rank_counts({0, rank, rank, finding.most_on_one_rank});
    }
    for (auto& counts : finding.rank_counts) counts.job = job;
}

void note_missing_ranks(JobReport& report) {
    const auto ended = [&](Ending how) {
        return std::ranges::find(report.endings, how, &RankEnding::ending);
    };
    const auto missing = ended(Ending::missing);
    if (missing == report.endings.end()) return;
    const bool early =
        report.origin == Archive::Origin::running || ended(Ending::killed) != report.endings.end();
    report.problems.push_back("no trace of " + missing->ranks.text() + ". " +
                              (early ? "Unless it is that MPI_Init had not returned there, the" : "The") +
                              " likely cause is that LD_PRELOAD did not reach every rank (Open MPI: mpirun "
                              "-x LD_PRELOAD; MPICH: mpiexec "
                              "-genv LD_PRELOAD PATH; Slurm: srun --export=ALL), or that MPITRACE_DIR is not "
                              "one folder that all hosts share");
}

}  // namespace

void Checker::add(const JobPath& job) {
    try {
        add(Archive(job, Archive::Foreign::refuse));
    } catch (const std::runtime_error& error) {
        auto& report = result_.jobs.emplace_back();
        report.description.name = job.name();
        report.untraced = job.is_untraced();
        report.problems.emplace_back(error.what());
    }
}

void Checker::add(const Archive& archive) {
    CallSites sites(archive.definitions(), stacks_);
    const Job job{archive, sites, races_};
    JobReport report{archive.description(),        true, archive.origin(), archive.ranks(), {},
                     archive.verify_other_files(), {}};
    const auto& ranks = archive.definitions().ranks;
    const bool nobody_waits = std::ranges::all_of(ranks, &Process::whole);

    Findings findings;
    Findings open_handles;
    std::vector<RankOutcome> outcomes;
    std::map<std::string, RankSet> checkpoint_problems;
    const auto merge = [&](RankPart part) {
        if (!part.checkpoint_problem.empty())
            checkpoint_problems[part.checkpoint_problem].add(part.state.rank);
        for (auto& finding : part.findings) findings.add(std::move(finding));
        for (auto& finding : part.open_handles) open_handles.add(std::move(finding));
        for (auto& damage : part.state.damage) report.problems.push_back(std::move(damage));
        for (const auto& site : part.state.sites)
            sites_.try_emplace({site.kind, site.site.get()}, site).first->second.usage.merge(site.usage);
        if (nobody_waits) part.state.outcome.collectives_entered.clear();
        outcomes.push_back(std::move(part.state.outcome));
    };
    map_rank_states(job, [&](RankState state) {
        return merging(check_rank(job, std::move(state), checkpoints_), merge);
    });
    for (const auto detector : job_detectors()) {
        try {
            detector(job, outcomes, findings);
        } catch (const std::runtime_error& error) {
            report.problems.push_back(std::string("the ranks could not be checked against each other: ") +
                                      error.what());
        }
    }

    report.endings = describe_endings(job, outcomes);
    note_missing_ranks(report);
    report.unchecked = unchecked_on(ranks);
    report.unchecked.insert(report.unchecked.end(), findings.unchecked.begin(), findings.unchecked.end());
    report.remarks = std::move(findings.remarks);
    for (const auto& [problem, where] : checkpoint_problems)
        report.problems.push_back(where.text() + ": " + problem);
    report.open_handles = std::move(open_handles).ranked();
    std::ranges::stable_sort(report.open_handles, std::greater(), &Finding::count);
    for (auto& finding : report.open_handles) assign_to_job(finding, result_.jobs.size());
    for (auto& finding : with_hangs_explained(with_failures_explained(std::move(findings).take()))) {
        assign_to_job(finding, result_.jobs.size());
        findings_.add(std::move(finding));
    }
    result_.jobs.push_back(std::move(report));
}

CheckResult Checker::finish() && {
    result_.findings = std::move(findings_).ranked();
    for (auto& entry : sites_) result_.call_sites.push_back(std::move(entry.second));
    std::ranges::sort(result_.call_sites, [](const SiteUsage& a, const SiteUsage& b) {
        if (a.usage.peak != b.usage.peak) return a.usage.peak > b.usage.peak;
        return a.site != b.site ? comes_before(*a.site, *b.site) : a.kind < b.kind;
    });
    return std::move(result_);
}

CheckResult check_jobs(const std::vector<JobPath>& jobs, const SourceRoot& root,
                       const Checkpoints& checkpoints, bool races) {
    StackTable stacks(root);
    Checker checker(stacks, checkpoints, races);
    for (const auto& job : jobs) checker.add(job);
    return std::move(checker).finish();
}

}  // namespace mpitrace::analyzer
