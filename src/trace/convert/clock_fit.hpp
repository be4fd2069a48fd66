#pragma once

#include <map>

#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Puts the clocks of a job's hosts on one time line: that of the lowest rank.
class ClockFit {
public:
    /// Takes each converted rank, in order.
    void add(const Ledger& receipt);

    [[nodiscard]] std::uint64_t ticks_per_second() const;
    /// What to add to a time on a rank's clock.
    [[nodiscard]] std::int64_t offset(std::uint64_t clock, std::uint64_t ticks) const;
    /// Of the first and the last event, on the common time line.
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> extent() const;
    [[nodiscard]] std::uint64_t real_time(std::uint64_t ticks) const;

private:
    struct Domain {
        ClockSource source{};
        ClockReading first;
        ClockReading last;
        std::uint64_t begin = UINT64_MAX;
        std::uint64_t end = 0;
        [[nodiscard]] double ticks_per_ns() const;
    };

    std::map<std::uint64_t, Domain> domains_;
    const Domain* reference_ = nullptr;
};

}  // namespace mpitrace::trace
