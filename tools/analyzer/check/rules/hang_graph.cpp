#include "check/rules/hang_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpitrace::analyzer {

HangGraph::HangGraph(const Standstill& hang, Aim aim)
    : job_(hang.job), outcomes_(hang.outcomes), ranks_(hang.ranks), evidence_(hang.evidence), aim_(aim) {
    for (Rank rank = 0; rank < ranks_.size(); ++rank) graph_.add(Needs::any);
    not_finalizing_ = graph_.add(Needs::all);
    for (Rank rank = 0; rank < ranks_.size(); ++rank) add_rank(rank);
}

std::vector<HangGraph::Cycle> HangGraph::cycles() const {
    std::vector<Cycle> cycles;
    for (const auto& nodes : graph_.deadlocks()) {
        auto& [steps, doubts] = cycles.emplace_back();
        for (const auto node : nodes) {
            if (const auto step = steps_.find(node); step != steps_.end()) steps.push_back(step->second);
            if (const auto doubt = doubts_.find(node); doubt != doubts_.end())
                doubts.push_back(doubt->second);
        }
        // Then the doubt is about another rank that could release one of the cycle.
        if (doubts.empty() && !doubts_.empty()) doubts.push_back(doubts_.begin()->second);
        const auto rank_of = [](const Step& step) { return step.need->rank(); };
        std::rotate(steps.begin(), std::ranges::min_element(steps, {}, rank_of), steps.end());
        // A rank in MPI_Finalize is only the one that the others wait for in vain.
        const auto waits = [](const Step& step) { return step.thread->how != Blocks::in_finalize; };
        std::rotate(steps.begin(), std::ranges::find_if(steps, waits), steps.end());
    }
    return cycles;
}

bool HangGraph::despite(Node node, Rank rank, std::string_view doubt) {
    if (aim_ == Aim::likely_cycle) doubts_.try_emplace(node, fmt::format("rank {} {}", rank, doubt));
    return aim_ == Aim::likely_cycle;
}

bool HangGraph::has_waited(Waited waited, Node node, Rank rank, std::string_view doubt) {
    return waited == Waited::yes ||
           (waited == Waited::perhaps &&
            despite(node, rank, fmt::format("{}, and was not seen to wait for a second", doubt)));
}

template <class Fill>
HangGraph::Node HangGraph::gathering(Gathering place, Needs needs, const Fill& fill) {
    const auto [entry, fresh] = gatherings_.try_emplace(std::move(place));
    if (fresh) fill(entry->second = graph_.add(needs));
    return entry->second;
}

void HangGraph::add_rank(Rank rank) {
    const auto& blocked = ranks_[rank];
    if (blocked.threads.empty()) return;
    const bool is_confined = blocked.way_out.empty() || despite(rank, rank, blocked.way_out);
    for (const auto& thread : blocked.threads) {
        const auto node = graph_.add(thread.how == Blocks::on_any_request ? Needs::any : Needs::all);
        add_thread(node, thread);
        if (is_confined) graph_.wait_for(rank, node);
        // Other threads can cancel a request, but they cannot bring the main one out of a blocking call.
        const bool cannot_finalize = is_confined || (blocked.only_by_other_threads && thread.thread == 0 &&
                                                     thread.how == Blocks::on_transfer);
        if (cannot_finalize && thread.how != Blocks::in_finalize &&
            job_.process(rank).world == WorldState::initialized)
            graph_.wait_for(not_finalizing_, is_confined ? rank : node);
    }
}

void HangGraph::add_thread(Node node, const BlockedThread& thread) {
    if (thread.how == Blocks::unknown) return;
    const auto waited = thread.seconds >= seconds_that_prove_a_wait ? Waited::yes : Waited::perhaps;
    const bool needs_one = thread.how == Blocks::on_any_request;
    receives_.clear();
    for (const auto& need : thread.needs) {
        graph_.wait_for(node, add_need({&thread, &need}, needs_one ? waited : Waited::no));
        if (needs_one) receives_.clear();
    }
    if (needs_one || !thread.needs_are_all) return;
    // One of its needs is unmet, and the trace does not say which.
    const auto some = graph_.add(Needs::any);
    graph_.wait_for(node, some);
    receives_.clear();
    for (const auto& need : thread.needs)
        graph_.wait_for(some, add_need({&thread, &need},
                                       need.transfer.operation != Operation::sendrecv ? waited : Waited::no));
}

HangGraph::Node HangGraph::add_need(const Step& step, Waited waited) {
    const auto node = graph_.add(Needs::all);
    steps_.emplace(node, step);
    const auto& need = *step.need;
    if (step.thread->how == Blocks::in_finalize) {
        // Whether or not MPI_Finalize waits, the rank will never send or receive again.
        graph_.wait_for(node, not_finalizing_);
        return node;
    }
    if (!need.is_plain()) return node;
    const auto operation = need.transfer.operation;
    if (operation == Operation::receive || operation == Operation::probe || operation == Operation::sendrecv)
        add_receive(node, need);
    if (operation == Operation::send || operation == Operation::sendrecv) add_send(node, need, waited);
    if (operation == Operation::collective) add_collective(node, need);
    add_absence(node, need, waited);
    return node;
}

bool HangGraph::knows_messages(Node node, Rank rank) {
    return job_.process(rank).timeline_gaps.empty() ||
           despite(node, rank, "has gaps in its timeline, so a message may be on its way");
}

void HangGraph::add_receive(Node node, const Need& need) {
    const auto& transfer = need.transfer;
    const auto* comm = job_.definitions().communicators.find(transfer.comm);
    const auto source = transfer.source.value_or(no_peer);
    const auto sender = job_.definitions().rank_of(transfer.comm, need.rank(), source);
    if (comm == nullptr || (!sender && source != any_peer) || !knows_messages(node, need.rank())) return;

    auto operation = need.operation;
    const bool has_request = operation.request != replay::no_request;
    if (has_request && transfer.operation == Operation::sendrecv) operation.request |= receive_half;
    const Channel channel{need.rank(), transfer.comm, sender.value_or(replay::no_rank), transfer.receive_tag};
    if (job_.process(need.rank()).timeline_gaps.empty() &&
        ((has_request && !evidence_.is_open(operation)) ||
         evidence_.messages_on(channel) >= ++receives_[channel])) {
        return;
    }
    const auto& group = comm->peers_of(need.rank());
    if (sender || group.self) {
        if (knows_messages(node, sender.value_or(need.rank())))
            graph_.wait_for(node, sender.value_or(need.rank()));
        return;
    }
    const auto anybody = gathering({&group, 0, ""}, Needs::any, [&](Node shared) {
        if (!std::ranges::all_of(group.members, [&](Rank rank) { return knows_messages(shared, rank); }))
            return;
        for (const auto rank : group.members) graph_.wait_for(shared, rank);
    });
    // A cycle takes the first edge, and one through the next rank says more than one back to this.
    const auto own = std::ranges::find(group.members, need.rank());
    const auto choice = graph_.add(Needs::any);
    if (!group.members.empty())
        graph_.wait_for(choice, group.members.end() - own > 1 ? own[1] : group.members.front());
    graph_.wait_for(choice, anybody);
    graph_.wait_for(node, choice);
}

void HangGraph::add_send(Node node, const Need& need, Waited waited) {
    const auto& transfer = need.transfer;
    const auto receiver =
        job_.definitions().rank_of(transfer.comm, need.rank(), transfer.destination.value_or(no_peer));
    if (!receiver || transfer.is(flag::buffered)) return;
    const bool has_gaps =
        !job_.process(need.rank()).timeline_gaps.empty() || !job_.process(*receiver).timeline_gaps.empty();
    if (has_gaps ? !knows_messages(node, need.rank()) || !knows_messages(node, *receiver)
                 : !evidence_.is_unreceived(need.operation)) {
        return;
    }
    if (needs_its_receive(transfer) ||
        has_waited(waited, node, need.rank(), "sends so little that MPI may buffer it")) {
        graph_.wait_for(node, *receiver);
    }
}

void HangGraph::add_collective(Node node, const Need& need) {
    const auto& transfer = need.transfer;
    const auto* comm = job_.definitions().communicators.find(transfer.comm);
    if (comm == nullptr || comm->second_group || transfer.ordinal == 0) return;
    const auto call = job_.definitions().name_of(need.context);
    const auto root =
        job_.definitions().rank_of(transfer.comm, need.rank(), transfer.source.value_or(no_peer));
    const auto whom = whom_it_awaits(call, transfer, root == need.rank());
    if (whom == Awaits::root && root && stays_away(*root, need)) graph_.wait_for(node, *root);
    if (whom != Awaits::everybody) return;
    const Gathering place{comm, transfer.ordinal,
                          fmt::format("{} {}", call, transfer.source.value_or(no_peer))};
    graph_.wait_for(node, gathering(place, Needs::all, [&](Node shared) {
                        for (const auto member : comm->group->members) {
                            if (stays_away(member, need)) graph_.wait_for(shared, member);
                        }
                    }));
}

/// Whether a member has not reached this collective, or is blocked in another that takes its place. The
/// summary tells that, whatever the timeline lacks.
bool HangGraph::stays_away(Rank member, const Need& need) const {
    if (member >= ranks_.size()) return false;
    const auto& own = need.transfer;
    if (outcomes_[member].has_yet_to_enter(own)) return true;
    const auto kind_at = [&](CallingContextId call) {
        return kind_of_collective(job_.definitions().name_of(call));
    };
    return std::ranges::any_of(outcomes_[member].blockages, [&](const Blockage& blockage) {
        const auto& other = blockage.call;
        return other.transfer.comm == own.comm && other.transfer.ordinal == own.ordinal &&
               (other.transfer.source != own.source || kind_at(other.context) != kind_at(need.context));
    });
}

void HangGraph::add_absence(Node node, const Need& need, Waited waited) {
    const auto* absence = evidence_.absence_from(need.operation);
    if (absence == nullptr) return;
    const auto edge = graph_.add(Needs::all);
    if (!absence->each_is_needed && !has_waited(waited, edge, need.rank(), "is in a call that need not wait"))
        return;
    // Where MPI need not wait, the trace does not say for which of the absent it does.
    graph_.wait_for(node, edge);
    graph_.wait_for(edge, gathering({absence, 0, ""}, absence->each_is_needed ? Needs::all : Needs::any,
                                    [&](Node shared) {
                                        for (const auto rank : absence->ranks) graph_.wait_for(shared, rank);
                                    }));
}

}  // namespace mpitrace::analyzer
