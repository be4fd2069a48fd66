// Joins the members of each collective. It holds only those whose other members have yet to come.
#pragma once

#include "replay/rank_log.hpp"

namespace mpitrace::analyzer::replay {

class CollectiveJoiner {
public:
    CollectiveJoiner(const Definitions& definitions, const Census& census, Listener& listener)
        : definitions_(definitions), census_(census), listener_(listener) {}

    /// It must have its lane and ordinal.
    void add(const Endpoint& member);
    /// Hands on what is left.
    void finish();

private:
    /// What the ranks of a group have in common.
    struct GroupFacts {
        bool all_seen = true;
        bool has_gaps = false;
        bool has_failures = false;
        bool lacks_collectives = false;
        std::unordered_map<Rank, std::uint32_t> positions;  ///< Of those whose position is not their rank.
    };
    struct Instance {
        std::size_t expected = 0;
        std::vector<Endpoint> members;
    };

    const GroupFacts& facts_of(const Group& group);
    void hand_on(const Instance& instance);

    const Definitions& definitions_;
    const Census& census_;
    Listener& listener_;
    trace::FlatMap<Instance> instances_;  ///< By series and ordinal.
    std::vector<std::vector<Endpoint>> spare_;
    std::unordered_map<const Group*, GroupFacts> groups_;
    std::vector<std::pair<std::size_t, const Endpoint*>> placed_;
    std::vector<const Endpoint*> ordered_;
};

}  // namespace mpitrace::analyzer::replay
