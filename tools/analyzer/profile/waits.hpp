// Adds up who waited for whom.
#pragma once

#include "profile/figures/places.hpp"
#include "profile/profile.hpp"
#include "trace/flat_map.hpp"

namespace mpitrace::analyzer {

class WaitTotals {
public:
    /// `length` is its part within the profile's period.
    void add(const replay::Wait& wait, Ticks length);
    void merge(const WaitTotals& other);
    /// Fills in the waits, and the waiting of profile.ranks.
    void finish(const Clock& clock, Places& places, Profile& profile);

    auto members() { return std::tie(rows_, shares_, ranks_); }

private:
    struct Row {
        std::uint64_t key = 0;
        WaitKind kind = WaitKind::late_sender;
        replay::CallId call;
        replay::CallId late_call;
        std::uint64_t count = 0;
        Ticks total = 0;
        Ticks longest = 0;
        Rank longest_by = 0;
    };
    /// How much of a row one rank has caused.
    struct Share {
        std::uint64_t row = 0;
        Rank rank = 0;
        Ticks total = 0;
    };
    struct OfRank {
        Ticks waited = 0;
        Ticks caused = 0;
    };

    static void add_to(Row& sum, const Row& row);
    void add(const Share& share);
    OfRank& of(Rank rank);

    trace::FlatMap<Row> rows_;
    trace::FlatMap<Share> shares_;
    std::vector<OfRank> ranks_;
};

}  // namespace mpitrace::analyzer
