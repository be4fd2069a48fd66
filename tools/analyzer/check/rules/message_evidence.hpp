// What the replay says about the messages that blocked ranks wait for.
#pragma once

#include <map>
#include <set>

#include "replay/consumer.hpp"

namespace mpitrace::analyzer {

struct Channel {
    Rank sender = 0;
    Rank receiver = 0;
    CommId comm = CommId::none;
    std::int32_t tag = 0;  ///< May be any_tag.

    auto operator<=>(const Channel&) const = default;
};

class MessageEvidence {
public:
    /// Asks for a channel to be counted, and for the operations of its ranks to be followed.
    void watch(const Channel& channel) { surplus_[channel]; }
    /// Replays the ranks that the watched channels join.
    void read(const Archive& archive);

    /// Whether fewer than `wanted` messages were sent and not yet received.
    [[nodiscard]] bool lacks_messages(const Channel& channel, std::int64_t wanted) const {
        return surplus_.at(channel) < wanted;
    }
    /// Whether nothing can have received an open send: that request, or else the blocking call.
    [[nodiscard]] bool is_unreceived(Rank sender, std::optional<std::uint64_t> request) const {
        return unreceived_.contains({sender, request.value_or(replay::no_request)});
    }
    /// Whether the timeline agrees that a receive is open. In a snapshot it may be ahead of the summary.
    [[nodiscard]] bool is_open(Rank receiver, std::uint64_t request) const {
        return open_receives_.contains({receiver, request});
    }

    void merge(MessageEvidence other);
    auto members() { return std::tie(surplus_, unreceived_, open_receives_); }

private:
    class Reader;
    using Requests = std::set<std::pair<Rank, std::uint64_t>>;

    std::map<Channel, std::int64_t> surplus_;
    Requests unreceived_;
    Requests open_receives_;
};

}  // namespace mpitrace::analyzer
