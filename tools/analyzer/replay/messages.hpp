// Pairs sends with receives. It holds only the endpoints whose partners have yet to come.
#pragma once

#include <list>

#include "replay/rank_log.hpp"

namespace mpitrace::analyzer::replay {

class MessageMatcher {
public:
    /// For each channel on which the counts disagree for want of endpoints, the first receive that may be
    /// off.
    using Miscounted = std::unordered_map<std::uint64_t, Slot>;

    MessageMatcher(const Definitions& definitions, const Census& census, Listener& listener,
                   Miscounted miscounted);

    /// A send, receive or probe. Those of each rank must come in their order.
    void add(const Endpoint& endpoint);
    /// No more will come from this rank.
    void rank_ended(Rank rank) { ended_[rank] = true; }
    /// Hands on what is left. Returns the channels that have turned out to be miscounted.
    Miscounted finish() &&;

private:
    /// Sends, or else receives and probes.
    using Queue = std::list<Endpoint>;

    void push(Queue& queue, const Endpoint& endpoint);
    /// The endpoint lasts until the next push.
    const Endpoint& pop(Queue& queue);
    void leave_alone(const Endpoint& endpoint);
    [[nodiscard]] Certainty certainty_of(const Endpoint& send, const Endpoint& receive,
                                         std::uint64_t channel) const;
    [[nodiscard]] Slot first_miscounted(const Endpoint& left_over) const;

    const Definitions& definitions_;
    Listener& listener_;
    std::vector<const Omissions*> omissions_;  ///< Null for a rank that was not seen.
    std::vector<bool> ended_;
    Miscounted known_;
    Miscounted found_;
    trace::FlatMap<Queue> queues_;  ///< By channel.
    Queue spare_;                   ///< Kept for their room.
};

}  // namespace mpitrace::analyzer::replay
