// Pairs sends with receives. It holds only the endpoints whose partners have yet to come.
#pragma once

#include "replay/rank_log.hpp"
#include "replay/waits.hpp"

namespace mpitrace::analyzer::replay {

class MessageMatcher {
public:
    /// For each channel on which the counts disagree for want of endpoints, the first receive that may be
    /// off.
    using Miscounted = std::unordered_map<std::uint64_t, Slot>;

    MessageMatcher(const Definitions& definitions, const Census& census, Listener& listener,
                   WaitFinder& waits, Miscounted miscounted);

    /// A send, receive or probe. Those of each rank must come in their order.
    void add(const Endpoint& endpoint);
    /// No more will come from this rank.
    void rank_ended(Rank rank) { ended_[rank] = true; }
    /// Hands on what is left. Returns the channels that have turned out to be miscounted.
    Miscounted finish() &&;

private:
    static constexpr std::uint32_t no_node = UINT32_MAX;
    struct Node {
        Endpoint endpoint;
        std::uint32_t next = no_node;
    };
    /// Sends, or else receives and probes.
    struct Queue {
        std::uint32_t first = no_node;
        std::uint32_t last = no_node;
    };

    void push(Queue& queue, const Endpoint& endpoint);
    /// The endpoint lasts until the next push.
    const Endpoint& pop(Queue& queue);
    void find(const Endpoint& probe, const Endpoint& send);
    void pair(const Endpoint& send, const Endpoint& receive, std::uint64_t channel);
    void leave_alone(const Endpoint& endpoint);
    [[nodiscard]] Certainty certainty_of(const Endpoint& send, const Endpoint& receive,
                                         std::uint64_t channel) const;
    [[nodiscard]] Slot first_miscounted(const Endpoint& left_over) const;

    const Definitions& definitions_;
    Listener& listener_;
    WaitFinder& waits_;
    std::vector<const Omissions*> omissions_;  ///< Null for a rank that was not seen.
    std::vector<bool> ended_;
    Miscounted known_;
    Miscounted found_;
    trace::FlatMap<Queue> queues_;  ///< By channel.
    std::deque<Node> nodes_;
    std::uint32_t free_ = no_node;
};

}  // namespace mpitrace::analyzer::replay
