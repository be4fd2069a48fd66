// The code behind the rules.
#pragma once

#include <span>

#include "check/checkpoints.hpp"
#include "check/rules/rules.hpp"

namespace mpitrace::analyzer {

/// Runs for each rank, side by side with other ranks. The caller fills in the findings' rank.
using RankDetector = void (*)(const Job& job, const RankState& state, Findings& findings);
/// Runs once for a job, with the outcome of each rank.
using JobDetector = void (*)(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings);

class OperationRule;
struct RuleContext;
using MakeOperationRule = std::unique_ptr<OperationRule>(const RuleContext& context);
/// The file of that OperationRule instantiates it, so rules.cpp needs only the name.
template <class Judge>
std::unique_ptr<OperationRule> make_rule(const RuleContext& context);

std::vector<MakeOperationRule*> operation_rules();
std::span<const RankDetector> rank_detectors();
std::span<const JobDetector> job_detectors();

void find_leaks(const Job& job, const RankState& state, Findings& findings);
void find_misuse(const Job& job, const RankState& state, Findings& findings);
void find_worded_misuse(const Job& job, const RankState& state, Findings& findings);
void find_missing_finalize(const Job& job, const RankState& state, Findings& findings);
void find_growth(const Job& job, const RankState& state, Findings& findings);
void find_deadlocks(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings);
void apply_operation_rules(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings);

/// Why these handles leaked, if their history says.
std::optional<Cause> likely_cause(const Job& job, const RankState& state, const OpenSite& open);
/// Which checks did not run on these ranks, and why.
std::vector<Unchecked> unchecked_on(const std::vector<Process>& ranks);
/// One job's findings. A call-failed that another explains becomes a note of that other.
std::vector<Finding> with_failures_explained(std::vector<Finding> findings);
/// Makes a collective-mismatch the cause of the deadlock that it leads to.
std::vector<Finding> with_hangs_explained(std::vector<Finding> findings);

/// The finding of a leak rule for a site of leaks_between.
Finding leak_at_checkpoint(const Job& job, const RankState& state, const OpenSite& open,
                           const Checkpoints& checkpoints);
/// The open handles that are not leaks, because the rank had no chance to release them.
void list_open_handles(const Job& job, const RankState& state, Findings& findings);

}  // namespace mpitrace::analyzer
