// Reports the cycles of a hang: as findings where they are proven, and else in remarks.

#include <algorithm>

#include "check/rules/detectors.hpp"
#include "check/rules/hang_graph.hpp"
#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

using Cycle = HangGraph::Cycle;
constexpr std::size_t most_remarks = 4;

std::vector<Note> notes_on(const Cycle& cycle, const Job& job) {
    const auto& steps = cycle.steps;
    std::vector<Note> notes;
    for (std::size_t i = 0; i < std::min(steps.size(), most_steps_told); ++i) {
        const auto& need = *steps[i].need;
        const auto subject = describe(job.definitions(), need.rank(), need.transfer).text;
        notes.push_back({step_text(need.rank(), steps[(i + 1) % steps.size()].need->rank(), subject),
                         job.sites.at(steps[i].thread->context)});
    }
    if (steps.size() > most_steps_told) notes.push_back({rest_of_cycle_text(steps.size()), nullptr});
    return notes;
}

Finding finding_for(const Cycle& cycle, const Standstill& hang) {
    Finding finding(rule_named("deadlock"), hang.job.sites.at(cycle.steps.front().thread->context),
                    cycle.steps.size());
    finding.most_on_one_rank = 1;
    for (const auto& step : cycle.steps) finding.cycle.push_back(step.need->rank());
    finding.ranks = RankSet(finding.cycle);
    finding.notes = notes_on(cycle, hang.job);
    finding.fix =
        "make the ranks agree on the order of these calls, and on their peers and tags; to exchange "
        "messages, use MPI_Sendrecv, or post the receive first with MPI_Irecv";
    for (const auto& step : cycle.steps) {
        auto near = near_miss_of(*step.need, hang);
        if (!near) continue;
        finding.notes.push_back(std::move(near->note));
        finding.cause = std::move(near->cause);
        finding.fix =
            "if that message is the one meant, give its send and its receive the same tag and "
            "communicator; otherwise " +
            finding.fix;
        break;
    }
    return finding;
}

void remark_on(const Cycle& cycle, const Job& job, std::vector<std::string>& remarks) {
    remarks.emplace_back("likely a deadlock, which is not proven:");
    for (const auto& note : notes_on(cycle, job)) remarks.push_back("  " + note.line());
    for (std::size_t i = 0; i < std::min(cycle.doubts.size(), most_remarks); ++i)
        remarks.push_back("  no proof, since " + cycle.doubts[i]);
    if (job.archive.origin() != Archive::Origin::running)
        remarks.emplace_back(
            "  'mpitrace status' while it hangs, or 'mpitrace run --timeout', sees more than a kill leaves");
}

void remark_on_near_misses(const Standstill& hang, std::vector<std::string>& remarks) {
    const auto most = remarks.size() + most_remarks;
    for (const auto& rank : hang.ranks) {
        for (const auto& thread : rank.threads) {
            for (const auto& need : thread.needs) {
                if (thread.how == Blocks::unknown || remarks.size() == most) break;
                if (const auto near = near_miss_of(need, hang)) remarks.push_back(near->note.line());
            }
        }
    }
}

}  // namespace

void find_deadlocks(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings) {
    bool may_hang = false;
    bool has_failed = false;
    for (Rank rank = 0; rank < outcomes.size(); ++rank) {
        may_hang = may_hang || may_be_blocked(job, outcomes[rank], rank);
        has_failed = has_failed || outcomes[rank].fatal_error || job.process(rank).ending == Ending::aborted;
    }
    if (!may_hang) return;
    const Standstill hang(job, outcomes);
    const auto proven = HangGraph(hang, HangGraph::Aim::proof).cycles();
    for (const auto& cycle : proven) findings.add(finding_for(cycle, hang));
    // Where a rank has failed, the others were only caught on their way.
    if (!proven.empty() || has_failed) return;
    if (const auto likely = HangGraph(hang, HangGraph::Aim::likely_cycle).cycles(); !likely.empty())
        remark_on(likely.front(), job, findings.remarks);
    remark_on_near_misses(hang, findings.remarks);
}

}  // namespace mpitrace::analyzer
