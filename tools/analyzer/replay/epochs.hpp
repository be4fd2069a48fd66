// The epochs that ranks have open on windows. It pairs each MPI_Win_start with the MPI_Win_post of its
// targets.
#pragma once

#include <map>

#include "replay/consumer.hpp"

namespace mpitrace::analyzer::replay {

class Epochs {
public:
    /// The groups are read from the arguments that `consumer` is served.
    Epochs(const Definitions& definitions, const Consumer& consumer)
        : definitions_(definitions), consumer_(consumer) {}

    /// What Consumer::synchronized gets. A call that never returned opens its epoch, and closes none.
    void add(const Endpoint& endpoint);

    /// The group of a post, start, complete or wait that is the latest of its kind on its rank.
    [[nodiscard]] std::span<const Rank> group_of(const Endpoint& call) const;
    /// Of a wait, the origins that have not completed. Of all else, the targets that have not posted for its
    /// rank's latest start.
    [[nodiscard]] std::vector<Rank> absent_from(const Endpoint& call) const;

    /// The lock under which an access is made, or `none`.
    [[nodiscard]] Synchronization lock_of(const Endpoint& access) const;
    /// If a lock that `call` needs is in dispute: the others who hold it or ask for it, earliest first, and
    /// then its target, which has to grant it. Empty too if they are very many.
    [[nodiscard]] std::vector<Rank> rivals_of(const Endpoint& call) const;

private:
    struct Lock {
        Synchronization kind = Synchronization::none;
        Ticks since = 0;
    };
    /// One rank's part in a window.
    struct Part {
        std::vector<Rank> origins;   ///< Of its latest post.
        std::vector<Rank> targets;   ///< Of its latest start.
        std::map<Rank, Lock> locks;  ///< By target, which is no_rank for all.
        /// With each other rank, how often it has made these calls.
        std::map<Rank, std::uint64_t> posts, starts, completes;
    };
    using Key = std::pair<std::uint32_t, Rank>;  ///< A window and a rank.

    [[nodiscard]] const Part& part_of(std::uint32_t window, Rank rank) const;
    [[nodiscard]] std::vector<Rank> read_group(const Endpoint& call) const;

    const Definitions& definitions_;
    const Consumer& consumer_;
    std::map<Key, Part> parts_;
};

}  // namespace mpitrace::analyzer::replay
