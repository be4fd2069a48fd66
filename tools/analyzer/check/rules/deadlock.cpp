// A deadlock is proven by a set of ranks, each blocked until another of the set does something that it has
// not done. The ranks need not have been seen at the same moment: the first of them to go on would have
// needed an action that is in the trace. Every doubt leaves an edge out of the graph, and so errs towards no
// proof.
#include <fmt/core.h>

#include <algorithm>

#include "check/endings.hpp"
#include "check/rules/blocking.hpp"
#include "check/rules/detectors.hpp"
#include "check/rules/message_evidence.hpp"
#include "check/rules/wait_graph.hpp"
#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

using Node = WaitGraph::Node;
using Needs = WaitGraph::Needs;

/// The transfer of a blocked call, or of a request that it holds.
struct Need {
    Rank rank = 0;
    CallingContextId context = CallingContextId::none;
    Transfer transfer;
    std::optional<std::uint64_t> request;
};

class Proof {
public:
    /// Until the evidence is read, this asks it to watch each message that matters and assumes the worst.
    Proof(const Job& job, const std::vector<RankOutcome>& outcomes, MessageEvidence& evidence,
          bool evidence_read)
        : job_(job),
          outcomes_(outcomes),
          attendance_(job, outcomes),
          evidence_(evidence),
          evidence_read_(evidence_read) {
        for (Rank rank = 0; rank < outcomes.size(); ++rank) {
            blocks_.push_back(blocks(rank));
            graph_.add(blocks_.back() == Blocks::on_any_request ? Needs::any : Needs::all);
        }
        for (Rank rank = 0; rank < outcomes.size(); ++rank) add_rank(rank);
    }

    [[nodiscard]] std::vector<std::vector<Node>> cycles() const { return graph_.deadlocks(); }

    [[nodiscard]] Finding finding_for(const std::vector<Node>& cycle) const {
        constexpr std::size_t most_steps = 12;
        std::vector<const Need*> steps;
        for (const auto node : cycle) {
            if (const auto need = needs_.find(node); need != needs_.end()) steps.push_back(&need->second);
        }
        // A rank in MPI_Finalize is only the one that the others wait for in vain.
        const auto is_active = [&](const Need* step) { return blocks_[step->rank] != Blocks::in_finalize; };
        std::rotate(steps.begin(), std::find_if(steps.begin(), steps.end(), is_active), steps.end());

        Finding finding(rule_named("deadlock"), site_of(steps.front()->rank), steps.size());
        finding.most_on_one_rank = 1;
        for (const auto* step : steps) finding.cycle.push_back(step->rank);
        auto sorted = finding.cycle;
        std::sort(sorted.begin(), sorted.end());
        for (const auto rank : sorted) finding.ranks.add(rank);
        for (std::size_t i = 0; i < std::min(steps.size(), most_steps); ++i) {
            const auto& step = *steps[i];
            const auto subject = describe(job_.definitions(), step.rank, step.transfer).text;
            finding.notes.push_back(
                {fmt::format("rank {} waits for rank {}{}", step.rank, steps[(i + 1) % steps.size()]->rank,
                             subject.empty() ? "" : " (" + subject + ")"),
                 site_of(step.rank)});
        }
        if (steps.size() > most_steps) {
            finding.notes.push_back(
                {fmt::format("and so on, round a cycle of {} ranks", steps.size()), nullptr});
        }
        finding.fix =
            "make the ranks agree on the order of these calls, and on their peers and tags; to exchange "
            "messages, use MPI_Sendrecv, or post the receive first with MPI_Irecv";
        return finding;
    }

private:
    [[nodiscard]] const Blockage& blockage(Rank rank) const { return outcomes_[rank].blockages.front(); }
    [[nodiscard]] CallSite site_of(Rank rank) const { return job_.sites.at(blockage(rank).call.context); }
    [[nodiscard]] double seconds(Rank rank) const {
        return job_.definitions().clock.seconds(blockage(rank).call.age);
    }

    /// Unknown unless the rank can do nothing before its call returns, as another thread or a callback could.
    [[nodiscard]] Blocks blocks(Rank rank) const {
        // A snapshot is not taken in one instant, so it is to be trusted only for a rank that stands still.
        constexpr double standing_still = 0.25;
        const auto& process = job_.process(rank);
        const auto& outcome = outcomes_[rank];
        if (!outcome.intact || !process.problem.empty() || process.thread_multiple ||
            outcome.blockages.size() != 1 || outcome.has_generalized_request ||
            blockage(rank).call.transfer.is(flag::in_callback)) {
            return Blocks::unknown;
        }
        const bool stopped = process.ending == Ending::killed ||
                             (process.ending == Ending::running && seconds(rank) >= standing_still);
        const auto& call = blockage(rank).call;
        const auto how = how_it_blocks(job_.definitions().name_of(call.context), call.transfer);
        // MPICH ends a rank that waits in MPI_Finalize when its launcher is killed.
        if (!stopped && !(process.ending == Ending::failed && how == Blocks::in_finalize))
            return Blocks::unknown;
        const bool all_known = blockage(rank).requests.size() == blockage(rank).request_count;
        return how == Blocks::on_any_request && !all_known ? Blocks::unknown : how;
    }

    Node add_need(Need need) {
        const auto node = graph_.add(Needs::all);
        graph_.wait_for(need.rank, node);
        needs_.emplace(node, need);
        return node;
    }

    void add_rank(Rank rank) {
        const auto how = blocks_[rank];
        if (how == Blocks::unknown) return;
        const auto& held = blockage(rank);
        receives_.clear();
        if (how == Blocks::in_finalize) {
            // Whether or not MPI_Finalize waits, the rank will never send or receive again.
            const auto node = add_need({rank, held.call.context, {}, {}});
            return graph_.wait_for(node, gathering({CommId::none, 0, ""}, [&] {
                                       return attendance_.absent_from_finalize().list();
                                   }));
        }
        if (how == Blocks::on_transfer)
            return add_transfer({rank, held.call.context, held.call.transfer, {}});
        for (const auto& request : held.requests) {
            if (request.transfer.is(flag::persistent) && !request.transfer.is(flag::active)) continue;
            add_transfer({rank, request.context, request.transfer, request.id});
            if (how == Blocks::on_any_request) receives_.clear();
        }
    }

    void add_transfer(const Need& need) {
        const auto node = add_need(need);
        const auto& transfer = need.transfer;
        if (transfer.is(flag::cancelled | flag::done | flag::partitioned | flag::matched)) return;
        // The rank did not wait: it died of this argument.
        if (transfer.send_tag < 0 || transfer.receive_tag < any_tag) return;
        if (transfer.operation == Operation::collective) return add_collective(node, need);
        if (const auto sender = peer(need, transfer.source); sender && starves(need, *sender))
            graph_.wait_for(node, *sender);
        if (const auto receiver = peer(need, transfer.destination); receiver && is_refused(need, *receiver)) {
            graph_.wait_for(node, *receiver);
        }
    }

    /// A peer that is blocked too, if all messages between the two are known.
    [[nodiscard]] std::optional<Rank> peer(const Need& need, std::optional<std::int32_t> in_comm) const {
        const auto other =
            job_.definitions().rank_of(need.transfer.comm, need.rank, in_comm.value_or(no_peer));
        const auto known = [&](Rank rank) { return job_.process(rank).timeline_gaps.empty(); };
        return other && blocks_[*other] != Blocks::unknown && known(*other) && known(need.rank)
                   ? other
                   : std::nullopt;
    }

    bool starves(const Need& need, Rank sender) {
        const Channel channel{sender, need.rank, need.transfer.comm, need.transfer.receive_tag};
        auto request = need.request;
        if (request && need.transfer.operation == Operation::sendrecv) *request |= receive_half;
        if (!evidence_read_) evidence_.watch(channel);
        return !evidence_read_ || ((!request || evidence_.is_open(need.rank, *request)) &&
                                   evidence_.lacks_messages(channel, ++receives_[channel]));
    }

    bool is_refused(const Need& need, Rank receiver) {
        const auto& transfer = need.transfer;
        const bool alone = transfer.operation == Operation::send && blockage(need.rank).request_count <= 1;
        if (!needs_its_receive(transfer, alone ? seconds(need.rank) : 0)) return false;
        if (!evidence_read_) evidence_.watch({need.rank, receiver, transfer.comm, transfer.send_tag});
        return !evidence_read_ || evidence_.is_unreceived(need.rank, need.request);
    }

    void add_collective(Node node, const Need& need) {
        const auto& transfer = need.transfer;
        const auto* comm = job_.definitions().communicators.find(transfer.comm);
        if (comm == nullptr || comm->second_group || transfer.ordinal == 0) return;
        const auto call = job_.definitions().name_of(need.context);
        const auto root =
            job_.definitions().rank_of(transfer.comm, need.rank, transfer.source.value_or(no_peer));
        const auto whom = whom_it_awaits(call, transfer, root == need.rank);
        if (whom == Awaits::root && root && stays_away(*root, need)) graph_.wait_for(node, *root);
        if (whom != Awaits::everybody) return;
        graph_.wait_for(node, gathering({transfer.comm, transfer.ordinal, call}, [&] {
                            auto members = comm->group->members;
                            std::erase_if(members, [&](Rank member) { return !stays_away(member, need); });
                            return members;
                        }));
    }

    /// Whether a member has not reached this collective, or is blocked in another kind that takes its place.
    [[nodiscard]] bool stays_away(Rank member, const Need& need) const {
        if (member >= blocks_.size() || blocks_[member] == Blocks::unknown) return false;
        const auto& entered = outcomes_[member].collectives_entered;
        const auto count = entered.find(need.transfer.comm);
        if (count != entered.end() && count->second < need.transfer.ordinal) return true;
        const auto& other = blockage(member).call;
        const auto& names = job_.definitions();
        return other.transfer.comm == need.transfer.comm && other.transfer.ordinal == need.transfer.ordinal &&
               !are_same_collective(names.name_of(other.context), names.name_of(need.context));
    }

    /// One node for all who wait at the same place keeps the graph linear in the ranks.
    template <class Absent>
    Node gathering(std::tuple<CommId, std::uint64_t, std::string_view> place, const Absent& absent) {
        const auto [entry, fresh] = gatherings_.try_emplace(place);
        if (fresh) {
            entry->second = graph_.add(Needs::all);
            for (const auto rank : absent()) graph_.wait_for(entry->second, rank);
        }
        return entry->second;
    }

    const Job& job_;
    const std::vector<RankOutcome>& outcomes_;
    Attendance attendance_;
    MessageEvidence& evidence_;
    bool evidence_read_;
    WaitGraph graph_;  ///< Its first nodes are the ranks.
    std::vector<Blocks> blocks_;
    std::map<Node, Need> needs_;
    std::map<std::tuple<CommId, std::uint64_t, std::string_view>, Node> gatherings_;
    std::map<Channel, std::int64_t> receives_;  ///< How many messages the current rank's call needs.
};

}  // namespace

void find_deadlocks(const Job& job, const std::vector<RankOutcome>& outcomes, Findings& findings) {
    MessageEvidence evidence;
    if (Proof(job, outcomes, evidence, false).cycles().empty()) return;
    evidence.read(job.archive);
    const Proof proof(job, outcomes, evidence, true);
    for (const auto& cycle : proof.cycles()) findings.add(proof.finding_for(cycle));
}

}  // namespace mpitrace::analyzer
