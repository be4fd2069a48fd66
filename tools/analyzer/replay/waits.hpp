// Works out for whom each blocked call has waited.
#pragma once

#include "parallel/processes.hpp"
#include "replay/window_waits.hpp"
#include "trace/flat_map.hpp"

namespace mpitrace::analyzer::replay {

/// It stands between the joiners and `next`.
class WaitFinder final : public Listener {
public:
    WaitFinder(const Definitions& definitions, Listener& next, Consumer& consumer, Processes& processes,
               Spool& spool);

    void message(const Message& message) override;
    void probe(const Endpoint& probe, const Endpoint* send) override;
    void collective(const Collective& collective) override;
    void unpaired(const Endpoint& endpoint, Unpaired why) override;
    void add_synchronization(const Endpoint& synchronization) { windows_.add(synchronization); }
    /// All processes call this.
    void finish();

private:
    /// One endpoint of a blocked call, and the latest arrival that it needed.
    struct Blocking {
        Ticks start = 0;  ///< Of the call.
        Call call;
        Arrival late;
        Rank rank = 0;
        WaitKind kind = WaitKind::late_sender;
    };
    struct BlockedCall {
        Blocking sender;  ///< Or the last member of a collective.
        Arrival receiver;
        std::uint32_t added = 0;
    };

    static Arrival arrival_of(const Endpoint& end) { return {end.start, end.rank, end.thread, end.call}; }
    void add_among_neighbours(const Collective& collective);
    void add_ideally(const Collective& collective);
    void add_alone(const Endpoint& endpoint) { add(endpoint, {}, false); }
    void add(const Endpoint& endpoint, const Arrival& other, bool synchronises);
    void take(const Blocking& need);
    void close(const BlockedCall& blocked);

    Listener& next_;
    Consumer& consumer_;
    Processes& processes_;
    Rank ranks_;
    /// The endpoints of one call may be joined on different processes, so they meet on that of their rank.
    Mail<Blocking> mail_;
    trace::FlatMap<BlockedCall> calls_;
    IdealNetwork ideal_;
    WindowWaits windows_;
    std::vector<const Endpoint*> givers_, takers_;  ///< Kept for their room.
};

}  // namespace mpitrace::analyzer::replay
