// What the schedule does when no rank can go on.
#include "replay/operations.hpp"
#include "replay/schedule.hpp"

namespace mpitrace::analyzer::replay {
namespace {

/// How much an endpoint needs of other ranks in order to end, under any MPI.
enum class Reliance : std::uint8_t { nothing, some_of_them, all_of_them };

Reliance reliance_of(const Endpoint& endpoint) {
    if (endpoint.kind == Endpoint::Kind::send)
        return endpoint.is(trait::synchronous) ? Reliance::all_of_them : Reliance::nothing;
    if (endpoint.synchronization() == Synchronization::start) return Reliance::some_of_them;
    if (endpoint.kind != Endpoint::Kind::collective) return Reliance::all_of_them;
    const auto dependence = dependence_of(endpoint);
    if (dependence.gives && !dependence.takes) return Reliance::nothing;
    const bool like_barrier =
        dependence.synchronises && !dependence.prefix && (dependence.gives || endpoint.peer == endpoint.rank);
    return like_barrier ? Reliance::all_of_them : Reliance::some_of_them;
}

}  // namespace

/// One of those that it waits for; no_rank if they have all ended.
Rank Schedule::awaited_by(const Endpoint& blocker) {
    const auto goes_on = [&](Rank rank) { return rank < ranks_.size() && !ranks_[rank].ended; };
    const auto first_of = [](const std::vector<Rank>& ranks, const auto& is_awaited) {
        const auto found = std::find_if(ranks.begin(), ranks.end(), is_awaited);
        return found != ranks.end() ? *found : no_rank;
    };
    if (blocker.kind == Endpoint::Kind::synchronization)
        return first_of(epochs_.absent_from(blocker), goes_on);
    if (blocker.kind != Endpoint::Kind::collective) return goes_on(blocker.peer) ? blocker.peer : no_rank;

    const auto is_late = [&](Rank rank) {
        const auto* reached = reached_.find(trace::mix(series_of(blocker), rank));
        return goes_on(rank) && (reached == nullptr || *reached < blocker.ordinal);
    };
    const auto& comm = *definitions_.communicators.find(blocker.comm);
    const auto late = first_of(comm.group->members, is_late);
    return late == no_rank && comm.second_group ? first_of(comm.second_group->members, is_late) : late;
}

bool Schedule::could_take(const Endpoint& receive, const Endpoint& send) const {
    if (receive.kind != Endpoint::Kind::receive || receive.comm != send.comm) return false;
    if (!receive.any_source && receive.outcome != Endpoint::Outcome::cancelled) return false;
    const auto posted = consumer_.arguments_of(receive);
    const auto tag = posted != nullptr ? posted->attributes.get(Attribute::receive_tag, any_tag) : any_tag;
    return tag == any_tag || tag == send.tag;
}

bool Schedule::has_no_other_way(const CycleStep& step) const {
    const auto& blocker = *step.endpoint;
    const auto omissions = census_.ranks.find(blocker.rank);
    if (blocker.optional || blocker.any_source || blocker.is(trait::partitioned | trait::neighbourhood) ||
        definitions_.ranks[blocker.rank].threads.size() > 1 || omissions == census_.ranks.end() ||
        omissions->second.of_messages() || omissions->second.collectives) {
        return false;
    }
    if (blocker.kind == Endpoint::Kind::collective) return !omissions->second.failed_collective;
    if (blocker.kind != Endpoint::Kind::send) return true;
    // A receive that is posted, and that took another message or none, would have taken this one.
    return std::ranges::none_of(ranks_[step.awaited].due, [&](const auto& due) {
        const auto& ticket = tickets_[due.second];
        return (!ticket.met || !ticket.endpoint.completed()) && could_take(ticket.endpoint, blocker);
    });
}

void Schedule::let_go(Rank rank) {
    auto& ticket = blocker_of(rank);
    ticket.let_go = true;
    if (!ticket.met) ++ranks_[rank].let_go;
    if (order_ && reliance_of(ticket.endpoint) != Reliance::nothing) order_->lose_track();
    wake(rank);
}

void Schedule::resolve_stall(Rank first) {
    path_.clear();
    auto rank = first;
    for (++stalls_; std::exchange(ranks_[rank].visited, stalls_) != stalls_; rank = path_.back().awaited) {
        const auto& blocker = blocker_of(rank).endpoint;
        path_.push_back({&blocker, awaited_by(blocker)});
        if (path_.back().awaited == no_rank) return let_go(rank);
    }
    const auto rank_of = [](const CycleStep& step) { return step.endpoint->rank; };
    const auto reliance = [](const CycleStep& step) { return reliance_of(*step.endpoint); };
    path_.erase(path_.begin(), std::ranges::find(path_, rank, rank_of));
    const auto least = reliance(*std::ranges::min_element(path_, {}, reliance));
    for (auto& step : path_) step.went_on = reliance(step) == least;

    // While something that was let go has not met, a rank's next stall only follows from that one.
    const auto stands = [&](const CycleStep& step) {
        return ranks_[rank_of(step)].let_go == 0 && has_no_other_way(step);
    };
    if (least != Reliance::all_of_them && std::ranges::all_of(path_, stands)) {
        const auto order = [&](const CycleStep& step) { return std::pair(!step.went_on, rank_of(step)); };
        std::rotate(path_.begin(), std::ranges::min_element(path_, {}, order), path_.end());
        consumer_.stalled(path_);
    }
    for (const auto& step : path_) {
        if (step.went_on) let_go(rank_of(step));
    }
}

}  // namespace mpitrace::analyzer::replay
