// What the timelines say about the messages that blocked ranks wait for.
#pragma once

#include "check/rules/channels.hpp"

namespace mpitrace::analyzer {

class MessageEvidence {
public:
    /// Asks for a channel to be counted, and for a request of `owner` to be followed. A tag may be any_tag.
    void watch(const Channel& channel, Rank owner, std::optional<std::uint64_t> request);
    /// Reads the timelines of the ranks that the watched channels join.
    void read(const Job& job);

    /// Whether fewer than `wanted` messages were sent and not yet received.
    [[nodiscard]] bool lacks_messages(const Channel& channel, std::uint64_t wanted) const;
    /// Whether a send was not received; without a request, the channel's last one.
    [[nodiscard]] bool unreceived(const Job& job, const Channel& channel,
                                  std::optional<std::uint64_t> request) const;
    /// Whether the timeline agrees that a request is active. In a snapshot it may be ahead of the summary.
    [[nodiscard]] bool active(Rank owner, std::uint64_t request) const;

private:
    class Reader;
    /// A request's place among its channel's sends, from 1; any positive number for a receive; 0 if inactive.
    using Positions = std::map<std::uint64_t, std::uint64_t>;
    struct RankPart {
        std::map<Channel, ChannelTraffic> traffic;
        Positions positions;
        UncountedMessages uncounted;
    };

    std::map<Rank, RankPart> ranks_;
};

}  // namespace mpitrace::analyzer
