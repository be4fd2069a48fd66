// What must have happened before what, by the messages, collectives and epochs that lie between: vector
// clocks. Where MPI leaves it open whether one rank hears of another, it is taken to.
#pragma once

#include <map>
#include <memory>

#include "replay/operations.hpp"

namespace mpitrace::analyzer::replay {

/// An endpoint's place in its rank's order.
using Position = std::uint64_t;
inline constexpr Position never = UINT64_MAX;

/// How far each rank has come for certain, as one of them can tell. Copies share their memory.
class Knowledge {
public:
    /// Whether `rank` has begun its endpoint at `position`.
    [[nodiscard]] bool has(Rank rank, Position position) const {
        return (rank == rank_ && own_ > position) || (others_ && (*others_)[rank] > position);
    }

private:
    friend class Precedence;

    Rank rank_ = 0;
    Position own_ = 0;
    std::shared_ptr<std::vector<Position>> others_;
};

/// It knows an endpoint from its start until its operation has been handed on.
class Precedence {
public:
    /// Each message costs time, and each rank memory, in proportion to the ranks.
    static constexpr Rank most_ranks = 1024;

    explicit Precedence(Rank ranks) : ranks_(ranks) {}

    /// False from where ranks may have heard of each other in a way that was not followed.
    [[nodiscard]] bool is_complete() const { return complete_; }
    [[nodiscard]] const Knowledge& at_start_of(const Endpoint& endpoint) const {
        return exchanges_[endpoint.ticket].said;
    }
    [[nodiscard]] Position position_of(const Endpoint& endpoint) const {
        return at_start_of(endpoint).own_ - 1;
    }
    /// The first of its rank's positions at which it is known to have ended.
    [[nodiscard]] Position end_of(const Endpoint& endpoint) const {
        return endpoint.is_awaited() ? position_of(endpoint) + endpoint.overlaps + 1 : never;
    }

    // For the schedule.
    void begin(const Endpoint& endpoint, Position position);
    /// By its end, `listener` has heard of the start of `speaker`.
    void tell(const Endpoint& speaker, const Endpoint& listener);
    void join(const Collective& collective);
    /// `group` is that of a start or a wait.
    void end(const Endpoint& endpoint, std::span<const Rank> group);
    void forget(const Endpoint& endpoint) { exchanges_[endpoint.ticket] = {}; }
    void lose_track() { complete_ = false; }

private:
    struct Exchange {
        Knowledge said;
        Knowledge heard;
    };

    void add(Knowledge& to, const Knowledge& more) const;

    std::vector<Knowledge> ranks_;
    std::vector<Exchange> exchanges_;  ///< By ticket.
    /// At the latest post and complete, by window and rank.
    std::map<std::tuple<Synchronization, std::uint32_t, Rank>, Knowledge> epochs_;
    bool complete_ = true;
};

}  // namespace mpitrace::analyzer::replay
