// From which collective on the members of a communicator, window or file call from different places. That is
// legal, but where one of them has skipped a call, it is where.
#pragma once

#include <map>

#include "replay/operations.hpp"

namespace mpitrace::analyzer {

class Partings {
public:
    /// One that all members have come to. They may come in any order.
    void add(const replay::Collective& collective);
    void merge(const Partings& other);
    /// On the first collective after the last one that all called from one place, if that precedes
    /// `member`'s.
    [[nodiscard]] std::vector<std::pair<std::string, CallingContextId>> notes_before(
        const replay::Endpoint& member) const;
    auto members() { return std::tie(series_); }

private:
    struct Caller {
        Rank rank = 0;
        CallingContextId context = CallingContextId::none;
    };
    struct Series {
        std::uint64_t together = 0;  ///< The last ordinal with one place.
        /// The first after that. Another process may know of a later `together`, so one is not enough.
        std::map<std::uint64_t, std::pair<Caller, Caller>> apart;

        void trim();
        auto members() { return std::tie(together, apart); }
    };

    std::map<std::uint64_t, Series> series_;
};

}  // namespace mpitrace::analyzer
