#include "replay/messages.hpp"

#include <utility>

namespace mpitrace::analyzer::replay {

using Kind = Endpoint::Kind;
using Outcome = Endpoint::Outcome;

MessageMatcher::MessageMatcher(const Definitions& definitions, const Census& census, Listener& listener,
                               WaitFinder& waits, Miscounted miscounted)
    : definitions_(definitions),
      listener_(listener),
      waits_(waits),
      omissions_(definitions.ranks.size()),
      ended_(definitions.ranks.size()),
      known_(std::move(miscounted)) {
    for (const auto& [rank, omissions] : census.ranks) omissions_[rank] = &omissions;
}

void MessageMatcher::push(Queue& queue, const Endpoint& endpoint) {
    if (free_ == no_node) {
        free_ = static_cast<std::uint32_t>(nodes_.size());
        nodes_.emplace_back();
    }
    auto& node = nodes_[free_];
    const auto index = std::exchange(free_, std::exchange(node.next, no_node));
    node.endpoint = endpoint;
    (queue.first == no_node ? queue.first : nodes_[queue.last].next) = index;
    queue.last = index;
}

const Endpoint& MessageMatcher::pop(Queue& queue) {
    auto& node = nodes_[queue.first];
    queue.first = std::exchange(node.next, std::exchange(free_, queue.first));
    return node.endpoint;
}

void MessageMatcher::add(const Endpoint& endpoint) {
    if (endpoint.peer == no_rank || endpoint.outcome == Outcome::cancelled ||
        omissions_[endpoint.peer] == nullptr)
        return leave_alone(endpoint);
    const auto channel = channel_of(endpoint);
    auto& queue = queues_[channel];
    const auto first_is = [&](Kind kind) {
        return queue.first != no_node && nodes_[queue.first].endpoint.kind == kind;
    };
    if (endpoint.kind == Kind::send) {
        while (first_is(Kind::probe)) find(pop(queue), endpoint);
    }
    if (!first_is(endpoint.kind == Kind::send ? Kind::receive : Kind::send)) {
        ended_[endpoint.peer] ? leave_alone(endpoint) : push(queue, endpoint);
    } else if (endpoint.kind == Kind::probe) {
        find(endpoint, nodes_[queue.first].endpoint);
    } else if (endpoint.kind == Kind::send) {
        pair(endpoint, pop(queue), channel);
    } else {
        pair(pop(queue), endpoint, channel);
    }
    if (queue.first == no_node) queues_.erase(channel);
}

void MessageMatcher::find(const Endpoint& probe, const Endpoint& send) {
    listener_.probe(probe, &send);
    waits_.add_probe(probe, send);
}

void MessageMatcher::pair(const Endpoint& send, const Endpoint& receive, std::uint64_t channel) {
    const Message message{send, receive, certainty_of(send, receive, channel)};
    listener_.message(message);
    waits_.add_message(message);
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
    waits_.add_alone(endpoint);
    if (endpoint.kind == Kind::probe) return listener_.probe(endpoint, nullptr);
    if (endpoint.outcome == Outcome::cancelled) return listener_.unpaired(endpoint, Unpaired::cancelled);
    if (endpoint.peer == no_rank) return listener_.unpaired(endpoint, Unpaired::partner_unknown);
    if (omissions_[endpoint.peer] == nullptr) return listener_.unpaired(endpoint, Unpaired::partner_unseen);
    const auto first = first_miscounted(endpoint);
    if (first != no_slot) found_.emplace(channel_of(endpoint), first);
    listener_.unpaired(endpoint, first != no_slot ? Unpaired::miscounted : Unpaired::no_partner);
}

MessageMatcher::Miscounted MessageMatcher::finish() && {
    queues_.for_each([&](Queue queue) {
        while (queue.first != no_node) leave_alone(pop(queue));
    });
    return std::move(found_);
}

}  // namespace mpitrace::analyzer::replay
