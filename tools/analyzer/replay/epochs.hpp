// Sorts the accesses to each window into epochs.
#pragma once

#include <map>

#include "replay/consumer.hpp"

namespace mpitrace::analyzer::replay {

class EpochJoiner {
public:
    EpochJoiner(const Definitions& definitions, Consumer& consumer)
        : definitions_(definitions), consumer_(consumer) {}

    /// Whatever works on a window. Those of each rank must come in their order.
    void add(const Endpoint& endpoint);
    /// Hands on the epochs that were never closed.
    void finish();

private:
    struct OpenEpoch {
        Synchronization opened_by = Synchronization::none;
        std::vector<Endpoint> opening;
        std::vector<Endpoint> closing;
        std::vector<Endpoint> accesses;
    };
    /// A rank; and a lock's target, or one of these.
    using Key = std::pair<Rank, std::int64_t>;
    static constexpr std::int64_t started = INT64_MIN;
    static constexpr std::int64_t posted = started + 1;
    static constexpr std::int64_t outside = started + 2;

    struct Window {
        std::map<Rank, std::uint64_t> fences;       ///< How many each rank has entered.
        std::map<std::uint64_t, OpenEpoch> fenced;  ///< By the number of the fence that opened them.
        std::map<Key, OpenEpoch> own;
        std::size_t freed = 0;
    };

    void add_collective(WindowId id, Window& window, const Endpoint& member);
    void add_access(WindowId id, Window& window, const Endpoint& access);
    void synchronize(WindowId id, Window& window, const Endpoint& endpoint);
    void hand_on(WindowId id, OpenEpoch& epoch, bool more_follows = false);
    void hand_on_all(WindowId id, Window& window);

    const Definitions& definitions_;
    Consumer& consumer_;
    std::map<WindowId, Window> windows_;
};

}  // namespace mpitrace::analyzer::replay
