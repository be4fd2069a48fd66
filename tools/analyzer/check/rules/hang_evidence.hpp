// What the replay leaves unfinished in a job that has not ended: the messages, collectives and epochs that
// blocked ranks wait for.
#pragma once

#include <map>
#include <set>

#include "replay/consumer.hpp"

namespace mpitrace::analyzer {

struct Channel {
    Rank receiver = 0;
    CommId comm = CommId::none;
    Rank sender = 0;       ///< May be no_rank, for any.
    std::int32_t tag = 0;  ///< May be any_tag.

    auto operator<=>(const Channel&) const = default;
};

/// An operation that has not ended: a request, or else the blocking call of a thread.
struct OpenOperation {
    Rank rank = 0;
    std::uint32_t thread = 0;
    std::uint64_t request = replay::no_request;

    OpenOperation() = default;
    OpenOperation(Rank of, std::uint32_t on, std::uint64_t id)
        : rank(of), thread(id == replay::no_request ? on : 0), request(id) {}
    explicit OpenOperation(const replay::Endpoint& end) : OpenOperation(end.rank, end.thread, end.request) {}
    auto operator<=>(const OpenOperation&) const = default;
};

class HangEvidence {
public:
    /// Whom a collective or a call on a window lacks.
    struct Absentees {
        std::vector<Rank> ranks;
        bool each_is_needed = false;  ///< Under any MPI.
        auto members() { return std::tie(ranks, each_is_needed); }
    };

    /// Replays the ranks for which `wanted` is not 0.
    static HangEvidence read(const Archive& archive, const std::vector<char>& wanted);

    /// How many messages were sent and not yet received.
    [[nodiscard]] std::uint64_t messages_on(const Channel& channel) const;
    /// The first send to that rank on each channel that has one for which no receive was posted.
    [[nodiscard]] std::vector<const replay::Endpoint*> unexpected_at(Rank receiver) const;
    /// Whether nothing can have received an open send.
    [[nodiscard]] bool is_unreceived(const OpenOperation& send) const { return unreceived_.contains(send); }
    /// Whether the timeline agrees that a receive is open. In a snapshot it may be ahead of the summary.
    [[nodiscard]] bool is_open(const OpenOperation& receive) const { return receives_.contains(receive); }
    [[nodiscard]] std::vector<const replay::Endpoint*> open_receives_of(Rank rank) const;
    /// Null if it lacks nobody, or that is not known. Members that lack the same ranks share it.
    [[nodiscard]] const Absentees* absence_from(const OpenOperation& operation) const;

    void merge(HangEvidence other);
    auto members() { return std::tie(surplus_, unexpected_, unreceived_, receives_, waiting_, absences_); }

private:
    class Reader;

    std::map<Channel, std::uint64_t> surplus_;
    std::map<Channel, replay::Endpoint> unexpected_;
    std::set<OpenOperation> unreceived_;
    std::map<OpenOperation, replay::Endpoint> receives_;
    std::map<OpenOperation, std::uint64_t> waiting_;  ///< Its key in `absences_`.
    std::map<std::uint64_t, Absentees> absences_;
};

}  // namespace mpitrace::analyzer
