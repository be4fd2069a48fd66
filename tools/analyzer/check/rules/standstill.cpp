#include "check/rules/standstill.hpp"

#include <fmt/core.h>

#include "check/wording.hpp"

namespace mpitrace::analyzer {
namespace {

Blocks blocks_of(const Job& job, const Blockage& blockage, Rank rank) {
    // A snapshot is not taken in one instant, so it is to be trusted only for a thread that stands still.
    constexpr double standing_still = 0.25;
    const auto& call = blockage.call;
    const auto ending = job.process(rank).ending;
    const auto how = how_it_blocks(job.definitions().name_of(call.context), call.transfer);
    const bool has_stood = job.definitions().clock.seconds(call.age) >= standing_still;
    // MPICH ends a rank that waits in MPI_Finalize when its launcher is killed.
    const bool stopped = ending == Ending::killed || (ending == Ending::running && has_stood) ||
                         (ending == Ending::failed && how == Blocks::in_finalize);
    const bool all_known = blockage.requests.size() == blockage.request_count;
    return stopped && !call.transfer.is(flag::in_callback) && (all_known || how != Blocks::on_any_request)
               ? how
               : Blocks::unknown;
}

/// The test in which, or after which, the rank was killed.
CallingContextId last_poll_of(const Job& job, const RankOutcome& outcome, Rank rank) {
    if (job.process(rank).ending != Ending::killed || outcome.blockages.size() > 1)
        return CallingContextId::none;
    const auto last = outcome.blockages.empty() ? outcome.last_call : outcome.blockages.front().call.context;
    const auto name = job.definitions().name_of(last);
    return name.starts_with("MPI_Test") ? last : CallingContextId::none;
}

BlockedThread blocked_in(const Job& job, const Blockage& blockage, Rank rank) {
    const auto& call = blockage.call;
    BlockedThread blocked{call.thread,
                          call.context,
                          blocks_of(job, blockage, rank),
                          job.definitions().clock.seconds(call.age),
                          {},
                          blockage.requests.size() == blockage.request_count};
    if (blocked.how == Blocks::on_transfer || blocked.how == Blocks::in_finalize) {
        blocked.needs.push_back({{rank, call.thread, replay::no_request}, call.context, call.transfer});
        return blocked;
    }
    for (const auto& request : blockage.requests) {
        if (!request.transfer.is(flag::persistent) || request.transfer.is(flag::active))
            blocked.needs.push_back({{rank, call.thread, request.id}, request.context, request.transfer});
    }
    return blocked;
}

BlockedRank standstill_of(const Job& job, const RankOutcome& outcome, Rank rank,
                          const HangEvidence& evidence) {
    BlockedRank blocked;
    if (!may_be_blocked(job, outcome, rank)) return blocked;
    if (const auto poll = last_poll_of(job, outcome, rank); poll != CallingContextId::none) {
        blocked.way_out = "only polls, and may give that up";
        blocked.threads = {{0, poll, Blocks::on_any_request, 0, {}}};
        for (const auto* receive : evidence.open_receives_of(rank))
            blocked.threads.front().needs.push_back({OpenOperation(*receive), poll, transfer_of(*receive)});
        return blocked;
    }
    for (const auto& blockage : outcome.blockages) blocked.threads.push_back(blocked_in(job, blockage, rank));
    // No other thread may be in MPI, or come there, once one has called MPI_Finalize.
    const bool finalizes = blocked.threads.size() == 1 && blocked.threads.front().how == Blocks::in_finalize;
    const auto& process = job.process(rank);
    if (outcome.has_generalized_request) {
        blocked.way_out = "has a generalized request, whose callbacks could act";
    } else if (process.thread_multiple && !process.others_asleep && !finalizes) {
        blocked.only_by_other_threads = true;
        blocked.way_out = process.ending == Ending::running
                              ? "has MPI_THREAD_MULTIPLE, and a thread outside MPI that could act"
                              : "has MPI_THREAD_MULTIPLE, and its other threads were not seen to be idle";
    }
    return blocked;
}

}  // namespace

bool Need::is_plain() const {
    // With a tag like that the rank did not wait: it died of it.
    return !transfer.is(flag::cancelled | flag::done | flag::partitioned | flag::matched) &&
           transfer.send_tag >= 0 && transfer.receive_tag >= any_tag;
}

bool may_be_blocked(const Job& job, const RankOutcome& outcome, Rank rank) {
    if (!outcome.intact || outcome.fatal_error || !job.process(rank).problem.empty()) return false;
    return last_poll_of(job, outcome, rank) != CallingContextId::none ||
           std::ranges::any_of(outcome.blockages, [&](const Blockage& blockage) {
               return blocks_of(job, blockage, rank) != Blocks::unknown;
           });
}

Standstill::Standstill(const Job& of, const std::vector<RankOutcome>& endings) : job(of), outcomes(endings) {
    std::vector<char> intact;
    for (const auto& outcome : outcomes) intact.push_back(outcome.intact ? 1 : 0);
    evidence = HangEvidence::read(job.archive, intact);
    for (Rank rank = 0; rank < outcomes.size(); ++rank)
        ranks.push_back(standstill_of(job, outcomes[rank], rank, evidence));
}

std::optional<NearMiss> near_miss_of(const Need& need, const Standstill& hang) {
    const auto& job = hang.job;
    const auto& wanted = need.transfer;
    if (wanted.operation == Operation::collective || !wanted.source || !need.is_plain()) return std::nullopt;
    const auto sender = job.definitions().rank_of(wanted.comm, need.rank(), *wanted.source);
    const replay::Endpoint* nearest = nullptr;
    for (const auto* send : hang.evidence.unexpected_at(need.rank())) {
        const bool same_tag = wanted.receive_tag == any_tag || wanted.receive_tag == send->tag;
        if (*wanted.source != any_peer && sender != send->rank) continue;
        if (send->comm == wanted.comm && same_tag) return std::nullopt;
        if (send->comm == wanted.comm || (same_tag && nearest == nullptr)) nearest = send;
    }
    if (nearest == nullptr) return std::nullopt;
    const bool by_tag = nearest->comm == wanted.comm;
    const auto* what = by_tag ? "tag" : "communicator";
    return NearMiss{
        {fmt::format("rank {} has a message from rank {} pending with another {} ({})", need.rank(),
                     nearest->rank, what,
                     describe(job.definitions(), nearest->rank, transfer_of(*nearest)).text),
         job.sites.find(nearest->call.context)},
        {by_tag ? "other-tag" : "other-communicator",
         fmt::format("a message that no receive has taken differs from the awaited one only in its {}",
                     what)}};
}

}  // namespace mpitrace::analyzer
