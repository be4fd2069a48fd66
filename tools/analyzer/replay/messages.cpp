#include "replay/messages.hpp"

#include <utility>

namespace mpitrace::analyzer::replay {

using Kind = Endpoint::Kind;
using Outcome = Endpoint::Outcome;

MessageMatcher::MessageMatcher(const Definitions& definitions, const Census& census, Listener& listener,
                               Miscounted miscounted)
    : definitions_(definitions),
      listener_(listener),
      omissions_(definitions.ranks.size()),
      ended_(definitions.ranks.size()),
      known_(std::move(miscounted)) {
    for (const auto& [rank, omissions] : census.ranks) omissions_[rank] = &omissions;
}

void MessageMatcher::push(Queue& queue, const Endpoint& endpoint) {
    if (spare_.empty()) spare_.emplace_back();
    spare_.front() = endpoint;
    queue.splice(queue.end(), spare_, spare_.begin());
}

const Endpoint& MessageMatcher::pop(Queue& queue) {
    spare_.splice(spare_.begin(), queue, queue.begin());
    return spare_.front();
}

void MessageMatcher::add(const Endpoint& endpoint) {
    if (endpoint.peer == no_rank || endpoint.outcome == Outcome::cancelled ||
        omissions_[endpoint.peer] == nullptr)
        return leave_alone(endpoint);
    const auto channel = channel_of(endpoint);
    auto& queue = queues_[channel];
    const bool sends = endpoint.kind == Kind::send;
    const auto first_is = [&](Kind kind) { return !queue.empty() && queue.front().kind == kind; };
    while (sends && first_is(Kind::probe)) listener_.probe(pop(queue), &endpoint);
    if (!first_is(sends ? Kind::receive : Kind::send)) {
        ended_[endpoint.peer] ? leave_alone(endpoint) : push(queue, endpoint);
    } else if (endpoint.kind == Kind::probe) {
        listener_.probe(endpoint, &queue.front());
    } else {
        const auto& send = sends ? endpoint : pop(queue);
        const auto& receive = sends ? pop(queue) : endpoint;
        listener_.message({send, receive, certainty_of(send, receive, channel)});
    }
    if (queue.empty()) queues_.erase(channel);
}

Certainty MessageMatcher::certainty_of(const Endpoint& send, const Endpoint& receive,
                                       std::uint64_t channel) const {
    if (!known_.empty()) {
        const auto found = known_.find(channel);
        if (found != known_.end() && receive.number >= found->second) return Certainty::miscounted;
    }
    const auto& sender = *omissions_[send.rank];
    const auto& receiver = *omissions_[receive.rank];
    if (send.contested || receive.contested || sender.anything || receiver.anything) return Certainty::likely;
    if (receive.completed()) return Certainty::certain;
    // Only a completion shows that no receive before it has taken the message.
    const bool alone = send.outcome != Outcome::abandoned &&
                       receiver.unsettled_receives.first_on(definitions_, receive.rank, send.rank, send.comm,
                                                            send.tag) > receive.number;
    return alone ? Certainty::certain : Certainty::likely;
}

Slot MessageMatcher::first_miscounted(const Endpoint& left_over) const {
    const auto& own = *omissions_[left_over.rank];
    const auto& other = *omissions_[left_over.peer];
    const auto first_of = [&](const Unsettled& unsettled, Rank rank, Rank peer) {
        return unsettled.first_on(definitions_, rank, peer, left_over.comm, left_over.tag);
    };
    if (other.anything || own.failed_call || other.failed_call) return 0;
    if (left_over.kind == Kind::receive) return no_slot;
    if (other.receives || first_of(own.unsettled_sends, left_over.rank, left_over.peer) != no_slot) return 0;
    return first_of(other.unsettled_receives, left_over.peer, left_over.rank);
}

void MessageMatcher::leave_alone(const Endpoint& endpoint) {
    if (endpoint.kind == Kind::probe) return listener_.probe(endpoint, nullptr);
    if (endpoint.outcome == Outcome::cancelled) return listener_.unpaired(endpoint, Unpaired::cancelled);
    if (endpoint.peer == no_rank) return listener_.unpaired(endpoint, Unpaired::partner_unknown);
    if (omissions_[endpoint.peer] == nullptr) return listener_.unpaired(endpoint, Unpaired::partner_unseen);
    const auto first = first_miscounted(endpoint);
    if (first != no_slot) found_.emplace(channel_of(endpoint), first);
    listener_.unpaired(endpoint, first != no_slot ? Unpaired::miscounted : Unpaired::no_partner);
}

MessageMatcher::Miscounted MessageMatcher::finish() && {
    queues_.for_each([&](const Queue& queue) {
        for (const auto& endpoint : queue) leave_alone(endpoint);
    });
    return std::move(found_);
}

}  // namespace mpitrace::analyzer::replay
