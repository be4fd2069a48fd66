#include "profile/totals.hpp"

#include <numeric>

namespace mpitrace::analyzer {

void Durations::widen(std::size_t duration_class) {
    if (counts_.empty()) first_ = duration_class;
    if (duration_class < first_) {
        counts_.insert(counts_.begin(), first_ - duration_class, 0);
        first_ = duration_class;
    } else {
        counts_.resize(duration_class - first_ + 1);
    }
}

void Durations::merge(const Durations& other) {
    for (std::size_t index = 0; index < other.counts_.size(); ++index)
        count_of(other.first_ + index) += other.counts_[index];
    shortest_ = std::min(shortest_, other.shortest_);
    longest_ = std::max(longest_, other.longest_);
}

Ticks Durations::percentile(unsigned percent) const {
    const auto all = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
    const auto wanted = all / 100 * percent + (all % 100 * percent + 99) / 100;
    if (wanted == all) return longest_;
    auto found = first_;
    for (auto seen = counts_.front(); seen < wanted;) seen += counts_[++found - first_];
    const auto dropped = found < 16 ? 0 : found / 8 - 1;
    const Ticks least = (found - 8 * dropped) << dropped;
    return std::clamp(least + (Ticks{1} << dropped) / 2, shortest_, longest_);
}

void TimeShares::share_out(const replay::Thread& thread, Ticks time) {
    auto& all = claims_[thread.number];
    auto first = all.end();
    while (first != all.begin() && std::prev(first)->first == thread.calls.size()) --first;
    const auto count = static_cast<std::uint64_t>(all.end() - first);
    if (count == 0) return;
    const auto each = count == 1 ? time : time / count;
    *first->second += time - count * each;
    for (auto it = first; it != all.end(); ++it) *it->second += each;
    all.erase(first, all.end());
}

void CallTotals::merge(const CallTotals& other) {
    calls += other.calls;
    total += other.total;
    in_mpi += other.in_mpi;
    sent += other.sent;
    received += other.received;
    moved += other.moved;
    durations.merge(other.durations);
    requests.count += other.requests.count;
    requests.polls += other.requests.polls;
    requests.lifetime += other.requests.lifetime;
    requests.longest = std::max(requests.longest, other.requests.longest);
    requests.blocked += other.requests.blocked;
    requests.overlapped += other.requests.overlapped;
    requests.stalled += other.requests.stalled;
}

}  // namespace mpitrace::analyzer
