#include "replay/schedule.hpp"

namespace mpitrace::analyzer::replay {
namespace {

bool waits_for_group(const Endpoint& endpoint) {
    return endpoint.synchronization() == Synchronization::start ||
           endpoint.synchronization() == Synchronization::wait;
}

bool may_hold_up(const Endpoint& endpoint) {
    if (!endpoint.is_awaited()) return false;
    switch (endpoint.kind) {
        case Endpoint::Kind::send: return !endpoint.is(trait::buffered | trait::ready);
        // The standard lets MPI_Comm_free synchronise, but expects it to be local, and libraries rely on
        // that.
        case Endpoint::Kind::collective:
            return !endpoint.is(trait::starts_file_access) &&
                   !(endpoint.on == Endpoint::On::communicator && endpoint.frees_its_object());
        case Endpoint::Kind::access: return false;
        case Endpoint::Kind::synchronization: return waits_for_group(endpoint);
        default: return true;
    }
}

}  // namespace

Schedule::Schedule(const Definitions& definitions, const Census& census, Consumer& consumer)
    : definitions_(definitions),
      census_(census),
      consumer_(consumer),
      epochs_(definitions, consumer),
      ranks_(definitions.ranks.size()) {
    if (consumer.needs().precedence && ranks_.size() <= Precedence::most_ranks)
        consumer.precedence_ = &order_.emplace(static_cast<Rank>(ranks_.size()));
}

void Schedule::read(const std::vector<PackedEndpoints>& streams,
                    const std::function<void(std::size_t, Endpoint&)>& visit) {
    std::vector<EndpointReader> readers;
    for (const auto& stream : streams) {
        turns_.emplace(0, readers.size());
        readers.emplace_back(stream, share_of_buffers<std::uint32_t>(streams.size()));
    }
    const auto turn = std::clamp<std::size_t>(1024 / streams.size(), 4, 64);
    for (Rank first = 0; first < ranks_.size();) {
        if (turns_.empty()) {
            ranks_[first].ended ? void(++first) : resolve_stall(first);
            continue;
        }
        const auto rank = turns_.top().second;
        turns_.pop();
        auto& state = ranks_[rank];
        for (auto left = turn;; --left, ++state.next) {
            const auto* next = readers[rank].peek();
            state.ended = next == nullptr;
            if (state.ended) break;
            state.time = next->start;
            state.blocked = !pass_what_is_due(rank);
            if (!state.blocked && left == 0) turns_.emplace(state.time, rank);
            if (state.blocked || left == 0) break;
            visit(rank, readers[rank].take());
        }
    }
}

void Schedule::begin(Endpoint& endpoint) {
    if (vacant_.empty()) {
        vacant_.push_back(static_cast<std::uint32_t>(tickets_.size()));
        tickets_.emplace_back();
    }
    endpoint.ticket = vacant_.back();
    vacant_.pop_back();
    auto& ticket = tickets_[endpoint.ticket];
    ticket.endpoint = endpoint;
    ticket.met = ticket.let_go = false;
    ticket.passed = !may_hold_up(endpoint);

    auto& state = ranks_[endpoint.rank];
    if (!ticket.passed) {
        state.due.emplace_back(state.next + endpoint.overlaps + 1, endpoint.ticket);
        std::push_heap(state.due.begin(), state.due.end(), std::greater());
    }
    if (endpoint.kind == Endpoint::Kind::collective)
        reached_[trace::mix(series_of(endpoint), endpoint.rank)] = endpoint.ordinal;
    if (!order_) return;
    order_->begin(endpoint, state.next);
    consumer_.begun(endpoint);
}

bool Schedule::can_pass(const Ticket& ticket) const {
    return ticket.let_go ||
           (waits_for_group(ticket.endpoint) ? epochs_.absent_from(ticket.endpoint).empty() : ticket.met);
}

bool Schedule::pass_what_is_due(Rank rank) {
    auto& state = ranks_[rank];
    while (!state.due.empty() && state.due.front().first <= state.next) {
        auto& ticket = blocker_of(rank);
        if (!can_pass(ticket)) return false;
        std::pop_heap(state.due.begin(), state.due.end(), std::greater());
        state.due.pop_back();
        if (order_) {
            order_->end(ticket.endpoint, waits_for_group(ticket.endpoint) ? epochs_.group_of(ticket.endpoint)
                                                                          : std::span<const Rank>());
        }
        ticket.passed = true;
        if (ticket.met) give_back(ticket);
    }
    return true;
}

void Schedule::give_back(Ticket& ticket) {
    if (order_) order_->forget(ticket.endpoint);
    vacant_.push_back(ticket.endpoint.ticket);
}

void Schedule::wake(Rank rank) {
    if (std::exchange(ranks_[rank].blocked, false)) turns_.emplace(ranks_[rank].time, rank);
}

void Schedule::meet(const Endpoint& endpoint) {
    auto& ticket = tickets_[endpoint.ticket];
    auto& state = ranks_[endpoint.rank];
    ticket.met = true;
    if (ticket.let_go) --state.let_go;
    if (ticket.passed) return give_back(ticket);
    if (state.blocked && &blocker_of(endpoint.rank) == &ticket) wake(endpoint.rank);
}

void Schedule::message(const Message& message) {
    if (order_) {
        order_->tell(message.send, message.receive);
        if (message.send.is(trait::synchronous)) order_->tell(message.receive, message.send);
        if (message.certainty != Certainty::certain && message.receive.completed()) order_->lose_track();
    }
    consumer_.message(message);
    meet(message.send);
    meet(message.receive);
}

void Schedule::probe(const Endpoint& probe, const Endpoint* send) {
    if (order_ && send != nullptr) order_->tell(*send, probe);
    consumer_.probe(probe, send);
    meet(probe);
}

void Schedule::collective(const Collective& collective) {
    if (order_) {
        order_->join(collective);
        if (collective.certainty != Certainty::certain) order_->lose_track();
    }
    consumer_.collective(collective);
    for (const auto* member : collective.members) {
        if (member->frees_its_object()) reached_.erase(trace::mix(series_of(*member), member->rank));
        meet(*member);
    }
}

void Schedule::unpaired(const Endpoint& endpoint, Unpaired why) {
    if (order_ && endpoint.kind == Endpoint::Kind::receive && endpoint.completed()) order_->lose_track();
    consumer_.unpaired(endpoint, why);
    meet(endpoint);
}

void Schedule::access(const Endpoint& access, const WindowMemory* target) {
    consumer_.access(access, target);
    meet(access);
}

void Schedule::synchronized(const Endpoint& endpoint) {
    consumer_.synchronized(endpoint);
    if (endpoint.kind == Endpoint::Kind::collective) return;
    epochs_.add(endpoint);
    meet(endpoint);
    const auto how = endpoint.synchronization();
    if (how != Synchronization::post && how != Synchronization::complete) return;
    for (const auto rank : epochs_.group_of(endpoint)) wake(rank);
}

}  // namespace mpitrace::analyzer::replay
