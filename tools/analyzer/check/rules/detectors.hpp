// The code behind the rules.
#pragma once

#include <span>

#include "check/checkpoints.hpp"
#include "check/rules/operation_rule.hpp"
#include "check/rules/rules.hpp"

namespace mpitrace::analyzer {

/// Runs for each rank, side by side with other ranks. The caller fills in the findings' rank.
using RankDetector = void (*)(const Job& job, const RankState& state, Findings& findings);
/// Runs once for a job, with the outcome of each rank.
using JobDetector = void (*)(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings);

std::span<const RankDetector> rank_detectors();
std::span<const JobDetector> job_detectors();

void find_leaks(const Job& job, const RankState& state, Findings& findings);
void find_misuse(const Job& job, const RankState& state, Findings& findings);
void find_worded_misuse(const Job& job, const RankState& state, Findings& findings);
void find_missing_finalize(const Job& job, const RankState& state, Findings& findings);
void find_growth(const Job& job, const RankState& state, Findings& findings);
void find_deadlocks(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings);
void apply_operation_rules(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings);

std::unique_ptr<OperationRule> unmatched_sends(const OperationRule::Context& context);
std::unique_ptr<OperationRule> message_mismatch(const OperationRule::Context& context);
std::unique_ptr<OperationRule> collective_mismatch(const OperationRule::Context& context);
std::unique_ptr<OperationRule> last_receives(const OperationRule::Context& context);
std::unique_ptr<OperationRule> potential_deadlock(const OperationRule::Context& context);
std::unique_ptr<OperationRule> ready_sends(const OperationRule::Context& context);
std::unique_ptr<OperationRule> message_races(const OperationRule::Context& context);
std::unique_ptr<OperationRule> window_bounds(const OperationRule::Context& context);
std::unique_ptr<OperationRule> window_conflicts(const OperationRule::Context& context);

/// Makes a collective-mismatch the cause of the deadlock that it leads to.
std::vector<Finding> with_hangs_explained(std::vector<Finding> findings);

/// The finding of a leak rule for a site of leaks_between.
Finding leak_at_checkpoint(const Job& job, const RankState& state, const OpenSite& open,
                           const Checkpoints& checkpoints);
/// The open handles that are not leaks, because the rank had no chance to release them.
void list_open_handles(const Job& job, const RankState& state, Findings& findings);

}  // namespace mpitrace::analyzer
