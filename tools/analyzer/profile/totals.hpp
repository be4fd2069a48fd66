// The sums behind a profile's rows, in ticks. Their size does not depend on the number of calls.
#pragma once

#include <algorithm>
#include <bit>
#include <tuple>
#include <vector>

#include "archive/definitions.hpp"
#include "replay/consumer.hpp"

namespace mpitrace::analyzer {

/// A histogram with eight classes for each power of two.
class Durations {
public:
    void add(Ticks duration, std::uint64_t times) {
        count_of(class_of(duration)) += times;
        shortest_ = std::min(shortest_, duration);
        longest_ = std::max(longest_, duration);
    }
    void merge(const Durations& other);

    [[nodiscard]] Ticks longest() const { return longest_; }
    /// The least duration that `percent` of all do not exceed, to within percentile_error.
    [[nodiscard]] Ticks percentile(unsigned percent) const;
    auto members() { return std::tie(first_, counts_, shortest_, longest_); }

private:
    static std::size_t class_of(Ticks duration) {
        const auto dropped = static_cast<std::size_t>(std::bit_width(duration >> 4U));
        return 8 * dropped + (duration >> dropped);
    }
    std::uint64_t& count_of(std::size_t duration_class) {
        if (duration_class - first_ >= counts_.size()) widen(duration_class);
        return counts_[duration_class - first_];
    }
    void widen(std::size_t duration_class);

    std::size_t first_ = 0;
    std::vector<std::uint64_t> counts_;
    Ticks shortest_ = UINT64_MAX;
    Ticks longest_ = 0;
};

/// The sums among which the time of each thread's open calls is to be shared.
class TimeShares {
public:
    explicit TimeShares(std::size_t threads) : claims_(threads) {}

    /// The thread's innermost call will add to `sum`.
    void claim(const replay::Thread& thread, Ticks& sum) {
        claims_[thread.number].emplace_back(thread.calls.size(), &sum);
    }
    /// At the end of each call. Its claims share `time` equally.
    void settle(const replay::Thread& thread, Ticks time) {
        if (!claims_[thread.number].empty()) share_out(thread, time);
    }

private:
    void share_out(const replay::Thread& thread, Ticks time);

    std::vector<std::vector<std::pair<std::size_t, Ticks*>>> claims_;  ///< By thread, with the call's depth.
};

struct RequestTotals {
    std::uint64_t count = 0;
    std::uint64_t polls = 0;
    Ticks lifetime = 0;
    Ticks longest = 0;
    Ticks blocked = 0;
    Ticks overlapped = 0;
    Ticks stalled = 0;  ///< A part of `overlapped`.
};

/// What one call site did.
struct CallTotals {
    std::uint64_t calls = 0;
    Ticks total = 0;
    Ticks in_mpi = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::uint64_t moved = 0;
    Durations durations;
    RequestTotals requests;

    void merge(const CallTotals& other);
    auto members() { return std::tie(calls, total, in_mpi, sent, received, moved, durations, requests); }
};

}  // namespace mpitrace::analyzer
