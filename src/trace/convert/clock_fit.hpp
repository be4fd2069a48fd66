#pragma once

#include <map>

#include "trace/convert/alignment.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Puts the clocks of a job's hosts on one time line: that of the lowest rank. Their real times place them
/// roughly, and their meetings exactly.
class ClockFit {
public:
    /// Takes each converted rank, in order.
    void add(const Ledger& receipt);
    /// After the last rank, and before any question.
    void fit();

    [[nodiscard]] std::uint64_t ticks_per_second() const;
    /// What to add to a time on a rank's clock.
    [[nodiscard]] std::int64_t offset(std::uint64_t clock, std::uint64_t ticks) const;
    /// Of the first and the last event, on the common time line.
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> extent() const;
    [[nodiscard]] std::uint64_t real_time(std::uint64_t ticks) const;

private:
    struct Domain {
        std::uint32_t number = 0;
        ClockSource source{};
        std::uint64_t origin = 0;
        ClockReading first;
        ClockReading last;
        std::uint64_t begin = UINT64_MAX;
        std::uint64_t end = 0;
        Correction correction;
        [[nodiscard]] double ticks_per_ns() const;
    };

    /// Nanoseconds since the reference's first reading, if the hosts' real times are to be believed.
    [[nodiscard]] double nominal_ns(const Domain& domain, double since_origin) const;

    std::vector<Sighting> sightings_;  ///< Until `fit`, in ticks since `Domain::origin`.
    std::map<std::uint64_t, Domain> domains_;
    const Domain* reference_ = nullptr;
};

}  // namespace mpitrace::trace
