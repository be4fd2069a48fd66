// Adds up who waited for whom.
#pragma once

#include "profile/rank_events.hpp"

namespace mpitrace::analyzer {

/// The start of what a call waited for.
struct Arrival {
    Ticks time = 0;
    Rank rank = 0;
    std::uint32_t place = 0;

    /// Of two that are equally late, the lower rank.
    void keep_later(const Arrival& other) {
        if (std::pair(other.time, rank) > std::pair(time, other.rank)) *this = other;
    }
};

class WaitTotals {
public:
    explicit WaitTotals(const Profiling& profiling)
        : profiling_(profiling), waited_(profiling.archive.ranks()), caused_(profiling.archive.ranks()) {}

    /// Each endpoint comes here once, with the latest arrival that it needed, or with an empty one.
    void add(Rank rank, const Endpoint& endpoint, const Arrival& needed);
    /// How many calls have had some of their endpoints added, and not yet all.
    [[nodiscard]] std::size_t open_calls() const { return calls_.size(); }
    /// Fills in the waits, and the waiting of profile.ranks.
    void finish(Profile& profile);

private:
    /// A call that blocks for many endpoints waits once: for the last of its senders, and then for the last
    /// of its receivers.
    struct BlockedCall {
        Ticks from = 0;
        Arrival sender;  ///< Or the last rank of a collective.
        Arrival receiver;
        Rank rank = 0;
        std::uint32_t place = 0;
        std::uint32_t added = 0;
        WaitKind kind = WaitKind::late_sender;
    };
    struct Row {
        WaitKind kind = WaitKind::late_sender;
        std::uint32_t place = 0;
        std::uint32_t late_place = 0;
        Rank late_rank = 0;
        std::uint64_t count = 0;
        Ticks total = 0;
        Ticks longest = 0;
        Ticks late_rank_total = 0;
    };

    void close(const BlockedCall& call);
    void book(WaitKind kind, const BlockedCall& call, Ticks from, const Arrival& late);

    const Profiling& profiling_;
    trace::FlatMap<BlockedCall> calls_;
    trace::FlatMap<Row> rows_;
    trace::FlatMap<Ticks> by_late_rank_;
    std::vector<Ticks> waited_;
    std::vector<Ticks> caused_;
};

}  // namespace mpitrace::analyzer
