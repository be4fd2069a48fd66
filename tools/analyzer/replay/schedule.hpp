// Reads the ranks' endpoints in the order of an MPI that buffers no send and whose collectives all
// synchronise: a rank goes past a call only when all that the call completes has met its partners. Where no
// rank can go on, the schedule follows who waits for whom, and lets those of the cycle go that a real MPI
// would.
//
// So whatever must happen before an endpoint is read before it, and what is not yet due stays in the spool.
#pragma once

#include <functional>

#include "replay/epochs.hpp"
#include "replay/precedence.hpp"
#include "replay/rank_log.hpp"

namespace mpitrace::analyzer::replay {

/// It stands between the joiners and the consumer, to learn what has met.
class Schedule final : public Listener {
public:
    Schedule(const Definitions& definitions, const Census& census, Consumer& consumer);
    Schedule(const Schedule&) = delete;
    Schedule& operator=(const Schedule&) = delete;
    ~Schedule() override { consumer_.precedence_ = nullptr; }

    /// Like `interleave`, for a stream of each rank. `visit` must `begin` an endpoint, and then join it.
    void read(const std::vector<PackedEndpoints>& streams,
              const std::function<void(std::size_t, Endpoint&)>& visit);
    void begin(Endpoint& endpoint);

    void message(const Message& message) override;
    void probe(const Endpoint& probe, const Endpoint* send) override;
    void collective(const Collective& collective) override;
    void unpaired(const Endpoint& endpoint, Unpaired why) override;
    void access(const Endpoint& access, const WindowMemory* target) override;
    void synchronized(const Endpoint& endpoint) override;

private:
    /// An endpoint that has yet to meet its partners, or to be passed by its rank.
    struct Ticket {
        Endpoint endpoint;
        bool met = false;
        bool passed = false;
        bool let_go = false;  ///< It was passed before it met.
    };
    struct RankProgress {
        /// A heap of the tickets that it must pass, by the position before which it must.
        std::vector<std::pair<Position, std::uint32_t>> due;
        Position next = 0;
        Ticks time = 0;
        std::uint32_t let_go = 0;   ///< How many of those have still not met.
        std::uint64_t visited = 0;  ///< In which stall it was last.
        bool blocked = false;
        bool ended = false;
    };

    /// Returns whether the rank can begin its next endpoint.
    bool pass_what_is_due(Rank rank);
    [[nodiscard]] bool can_pass(const Ticket& ticket) const;
    void meet(const Endpoint& endpoint);
    void give_back(Ticket& ticket);
    void wake(Rank rank);

    // In stalls.cpp.
    void resolve_stall(Rank first);
    Ticket& blocker_of(Rank rank) { return tickets_[ranks_[rank].due.front().second]; }
    Rank awaited_by(const Endpoint& blocker);
    [[nodiscard]] bool has_no_other_way(const CycleStep& step) const;
    [[nodiscard]] bool could_take(const Endpoint& receive, const Endpoint& send) const;
    void let_go(Rank rank);

    const Definitions& definitions_;
    const Census& census_;
    Consumer& consumer_;
    Epochs epochs_;
    std::optional<Precedence> order_;
    std::vector<RankProgress> ranks_;
    std::vector<Ticket> tickets_;
    std::vector<std::uint32_t> vacant_;
    std::priority_queue<std::pair<Ticks, Rank>, std::vector<std::pair<Ticks, Rank>>, std::greater<>> turns_;
    trace::FlatMap<std::uint64_t> reached_;  ///< The latest ordinal, by series and rank.
    std::uint64_t stalls_ = 0;
    std::vector<CycleStep> path_;
};

}  // namespace mpitrace::analyzer::replay
