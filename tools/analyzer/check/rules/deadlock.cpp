// Reports the cycles of a hang: as findings where they are proven, and else in remarks.

#include <algorithm>

#include "check/rules/detectors.hpp"
#include "check/rules/hang_graph.hpp"
#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

class Hang {
public:
    Hang(const Job& job, const std::vector<RankOutcome>& outcomes) : job_(job), outcomes_(outcomes) {
        std::vector<char> intact;
        for (const auto& outcome : outcomes) intact.push_back(outcome.intact ? 1 : 0);
        evidence_ = HangEvidence::read(job.archive, intact);
        for (Rank rank = 0; rank < outcomes.size(); ++rank)
            ranks_.push_back(standstill_of(job, outcomes[rank], rank, evidence_));
    }

    void report(Findings& findings) const {
        const auto proven = cycles(HangGraph::Aim::proof);
        for (const auto& cycle : proven) findings.add(finding_for(cycle));
        // Where a rank has failed, the others were only caught on their way.
        const auto has_aborted = [](const Process& process) { return process.ending == Ending::aborted; };
        if (!proven.empty() || std::ranges::any_of(job_.definitions().ranks, has_aborted) ||
            std::ranges::any_of(outcomes_,
                                [](const auto& outcome) { return outcome.fatal_error.has_value(); })) {
            return;
        }
        if (const auto likely = cycles(HangGraph::Aim::likely_cycle); !likely.empty())
            remark_on(likely.front(), findings.remarks);
        remark_on_near_misses(findings.remarks);
    }

private:
    using Cycle = HangGraph::Cycle;
    static constexpr std::size_t most_remarks = 4;

    [[nodiscard]] std::vector<Cycle> cycles(HangGraph::Aim aim) const {
        return HangGraph(job_, outcomes_, ranks_, evidence_, aim).cycles();
    }

    [[nodiscard]] std::vector<Note> notes_on(const Cycle& cycle) const {
        const auto& steps = cycle.steps;
        std::vector<Note> notes;
        for (std::size_t i = 0; i < std::min(steps.size(), most_steps_told); ++i) {
            const auto& need = *steps[i].need;
            const auto subject = describe(job_.definitions(), need.rank(), need.transfer).text;
            notes.push_back({step_text(need.rank(), steps[(i + 1) % steps.size()].need->rank(), subject),
                             job_.sites.at(steps[i].thread->context)});
        }
        if (steps.size() > most_steps_told) notes.push_back({rest_of_cycle_text(steps.size()), nullptr});
        return notes;
    }

    [[nodiscard]] Finding finding_for(const Cycle& cycle) const {
        Finding finding(rule_named("deadlock"), job_.sites.at(cycle.steps.front().thread->context),
                        cycle.steps.size());
        finding.most_on_one_rank = 1;
        for (const auto& step : cycle.steps) finding.cycle.push_back(step.need->rank());
        finding.ranks = RankSet(finding.cycle);
        finding.notes = notes_on(cycle);
        finding.fix =
            "make the ranks agree on the order of these calls, and on their peers and tags; to exchange "
            "messages, use MPI_Sendrecv, or post the receive first with MPI_Irecv";
        for (const auto& step : cycle.steps) {
            auto near = near_miss_of(job_, *step.need, evidence_);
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

    void remark_on(const Cycle& cycle, std::vector<std::string>& remarks) const {
        remarks.emplace_back("likely a deadlock, which is not proven:");
        for (const auto& note : notes_on(cycle)) remarks.push_back("  " + note.line());
        for (std::size_t i = 0; i < std::min(cycle.doubts.size(), most_remarks); ++i)
            remarks.push_back("  no proof, since " + cycle.doubts[i]);
        if (job_.archive.origin() != Archive::Origin::running)
            remarks.emplace_back(
                "  'mpitrace status' while it hangs, or 'mpitrace run --timeout', sees more than a kill "
                "leaves");
    }

    void remark_on_near_misses(std::vector<std::string>& remarks) const {
        const auto most = remarks.size() + most_remarks;
        for (const auto& rank : ranks_) {
            for (const auto& thread : rank.threads) {
                if (thread.how == Blocks::unknown) continue;
                for (auto need = thread.needs.begin(); need != thread.needs.end() && remarks.size() < most;
                     ++need) {
                    if (const auto near = near_miss_of(job_, *need, evidence_))
                        remarks.push_back(near->note.line());
                }
            }
        }
    }

    const Job& job_;
    const std::vector<RankOutcome>& outcomes_;
    HangEvidence evidence_;
    std::vector<BlockedRank> ranks_;
};

}  // namespace

void find_deadlocks(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings) {
    for (Rank rank = 0; rank < outcomes.size(); ++rank) {
        if (may_be_blocked(job, outcomes[rank], rank)) return Hang(job, outcomes).report(findings);
    }
}

}  // namespace mpitrace::analyzer
