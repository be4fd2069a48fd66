// What went on on each communicator.
#pragma once

#include <deque>
#include <map>

#include "profile/figures/places.hpp"
#include "profile/profile.hpp"
#include "profile/totals.hpp"
#include "replay/consumer.hpp"
#include "trace/flat_map.hpp"

namespace mpitrace::analyzer {

struct CommTotals {
    Volume messages;
    Volume accesses;
    Ticks time = 0;
};

struct CollectiveTotals {
    std::uint64_t calls = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;

    void add(const CollectiveTotals& other) {
        calls += other.calls;
        sent += other.sent;
        received += other.received;
    }
};

/// One rank's part.
class RankCommunicators {
public:
    explicit RankCommunicators(std::size_t threads) : served_(threads) {}

    /// The thread's call works on that communicator.
    CommTotals& serve(const replay::Thread& thread, CommId comm);
    void add(CommId comm, replay::CallId starter, const CollectiveRecord& collective);
    /// At the end of each call. The operations that it has served share its time equally.
    void share(const replay::Thread& thread, Ticks time) { served_.settle(thread, time); }

private:
    friend class JobCommunicators;
    struct Collectives {
        CommId comm{};
        RegionId function{};
        CollectiveTotals totals;
    };

    std::deque<std::pair<CommId, CommTotals>> rows_;
    trace::FlatMap<CommTotals*> index_;
    std::pair<CommId, CommTotals*> latest_;
    trace::FlatMap<Collectives> collectives_;
    TimeShares served_;
};

class JobCommunicators {
public:
    void add(const RankCommunicators& rank);
    void merge(const JobCommunicators& other);
    void finish(const Definitions& definitions, Profile& profile) const;
    auto members() { return std::tie(rows_, collectives_); }

private:
    void add(CommId comm, const CommTotals& totals);

    std::map<CommId, CommTotals> rows_;
    std::map<std::pair<CommId, RegionId>, CollectiveTotals> collectives_;
};

}  // namespace mpitrace::analyzer
