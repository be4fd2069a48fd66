#include "check/gate/gate.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;

/// The leaks that happen more than once on a rank. Recursion gives each turn a stack of its own, so stacks
/// count together if they differ only below the first call of a function that calls itself.
std::set<const Finding*> repeated_leaks(const std::vector<Finding>& findings) {
    std::map<std::pair<const Rule*, std::string>, std::vector<const Finding*>> recursions;
    std::set<const Finding*> repeated;
    for (const auto& finding : findings) {
        if (finding.most_on_one_rank > 1) repeated.insert(&finding);
        const auto& frames = finding.site->frames;
        std::string key = finding.site->text();
        std::set<std::string_view> entered;
        for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
            if (!frame->function.empty() && !entered.insert(frame->function).second) {
                recursions[{finding.rule, key}].push_back(&finding);
                break;
            }
            key += '\0' + frame->function;
        }
    }
    for (const auto& [key, turns] : recursions) {
        RankSet ranks;
        for (const auto* turn : turns) ranks.add(turn->ranks);
        std::size_t in_all = 0;
        for (const auto* turn : turns) in_all += turn->ranks.size();
        if (in_all > ranks.size()) repeated.insert(turns.begin(), turns.end());
    }
    return repeated;
}

Baseline baseline_to_replace(const std::string& path) {
    const auto folder = fs::weakly_canonical(fs::absolute(path)).parent_path();
    if (access(folder.c_str(), W_OK) != 0) trace::throw_system_error(path);
    try {
        return fs::exists(path) ? Baseline(read_entry_file(path, Baseline::kind)) : Baseline();
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(std::string(error.what()) +
                                 "; --write-baseline replaces only a sound baseline");
    }
}

}  // namespace

Gate::Gate(const GateSettings& settings)
    : strict_(settings.strict),
      failing_(rules_to(Purpose::fail_on, settings.fail_on, settings.strict)),
      failing_unproven_(rules_to(Purpose::fail_on_unproven, settings.fail_on, settings.strict)),
      only_repeated_leaks_(settings.only_repeated_leaks),
      ignored_(rules_to(Purpose::ignore, settings.ignore, settings.strict)),
      target_(settings.write_baseline) {
    for (const auto& path : settings.suppressions)
        suppressions_.add(read_entry_file(path, Suppressions::kind));
    if (!settings.baseline.empty()) baseline_.emplace(read_entry_file(settings.baseline, Baseline::kind));
    if (!target_.empty()) replaced_ = baseline_to_replace(target_);
}

void Gate::note_unchecked(CheckResult& result) const {
    std::map<Unchecked, std::vector<const JobReport*>> by_reason;
    for (const auto& job : result.jobs) {
        for (const auto& checks : job.unchecked) by_reason[checks].push_back(&job);
    }
    for (const auto& [checks, jobs] : by_reason) {
        if (checks.is_only_a_remark && !strict_) continue;
        const auto which = jobs.size() == 1 ? jobs.front()->title() : fmt::format("{} jobs", jobs.size());
        (strict_ && !checks.is_only_a_remark ? result.problems : result.remarks)
            .push_back(checks.text(which));
    }
}

void Gate::apply(CheckResult& result) const {
    note_unchecked(result);
    // Before any is set aside, so that this changes no other's fingerprint.
    add_fingerprints(result.findings);
    const auto repeated = only_repeated_leaks_ ? repeated_leaks(result.findings) : std::set<const Finding*>();
    for (auto& finding : result.findings) {
        finding.severity = finding.rule->severity_if(strict_ && finding.proven);
        const bool chosen = (finding.proven ? failing_ : failing_unproven_).contains(finding.rule);
        finding.excused =
            chosen && only_repeated_leaks_ && finding.rule->is_leak() && !repeated.contains(&finding);
        finding.fails = chosen && !finding.excused;
        if (finding.excused) finding.notes.push_back({"it does not repeat, so it passes the gate", nullptr});
    }
    // Misuse goes first among the errors, since it is often the cause of the others.
    std::stable_partition(result.findings.begin(), result.findings.end(), [&](const Finding& finding) {
        return finding.rule->strict && finding.severity == Severity::error;
    });
    suppressions_.apply(result);
    result.set_aside(result.ignored, [&](const Finding& finding) { return ignored_.contains(finding.rule); });
    if (baseline_) {
        baseline_->apply(result);
    } else if (!target_.empty()) {
        Baseline(result).apply(result);
    }
}

std::vector<std::string> Gate::write_baseline(const CheckResult& result) const {
    if (target_.empty()) return {};
    Baseline next(result);
    // What a partial run did not show may still be there.
    if (!result.whole()) next.include(replaced_);
    if (!result.whole() && baseline_) next.include(*baseline_);
    next.take_comments(replaced_);
    trace::replace_file(fs::weakly_canonical(target_), next.text());

    const auto removed = replaced_.entries_beyond(next);
    std::vector lines = {fmt::format("wrote {} with {} {}: {} added, {} removed", target_, next.size(),
                                     next.size() == 1 ? "entry" : "entries",
                                     next.entries_beyond(replaced_).size(), removed.size())};
    for (const auto& entry : removed) lines.push_back("  removed: " + entry);
    if (!result.whole()) {
        lines.emplace_back(
            "the run was not seen whole, so no entry was removed or lowered, and the baseline may lack "
            "findings");
    }
    return lines;
}

}  // namespace mpitrace::analyzer
