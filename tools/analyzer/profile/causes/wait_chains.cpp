// A wait is explained by what the late rank did since the two were last in step. As far as that rank was
// waiting itself, the blame passes on to those waits; the rest is its own. Going backwards in time, each wait
// has collected all that follows from it before it is explained.
#include "profile/causes/wait_chains.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "trace/flat_map.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {
namespace {

/// Spans that do not overlap, each with the sum of the weights that cover it.
std::vector<Span> add_up(const std::vector<Span>& spans) {
    std::vector<std::tuple<Ticks, int, double>> edges;
    for (const auto& span : spans)
        edges.insert(edges.end(), {{span.from, 1, span.weight}, {span.to, -1, -span.weight}});
    std::sort(edges.begin(), edges.end());
    std::vector<Span> sums;
    int open = 0;
    double weight = 0;
    for (std::size_t index = 0; index + 1 < edges.size(); ++index) {
        const auto& [time, opens, change] = edges[index];
        open += opens;
        weight = open > 0 ? weight + change : 0;
        const auto next = std::get<Ticks>(edges[index + 1]);
        if (open > 0 && next > time) sums.push_back({time, next, weight});
    }
    return sums;
}

class Chains {
public:
    Chains(std::vector<LongWait> waits, const std::vector<Span>& runs)
        : waits_(std::move(waits)), runs_(runs), first_(runs.size() + 1), ranks_(runs.size()) {
        std::sort(waits_.begin(), waits_.end(), [](const LongWait& a, const LongWait& b) {
            return std::tie(a.rank, a.to, a.from, a.late) < std::tie(b.rank, b.to, b.from, b.late);
        });
        for (const auto& wait : waits_) {
            ++first_[wait.rank + 1];
            waited_before_.push_back(waited_before_.back() + wait.length());
        }
        std::partial_sum(first_.begin(), first_.end(), first_.begin());
    }

    std::vector<RankChains> trace(const std::vector<char>& in_scope) && {
        const auto order = in_order_of_cause();
        pass_blame(order, in_step_since(order), in_scope);
        walk_path();
        find_sole_times();
        for (auto& rank : ranks_) {
            rank.behind = add_up(rank.behind);
            std::reverse(rank.ahead.begin(), rank.ahead.end());
        }
        return std::move(ranks_);
    }

private:
    /// The first of a rank's waits that ends after that time.
    [[nodiscard]] std::size_t first_after(Rank rank, Ticks time) const {
        const auto all = std::span(waits_).subspan(first_[rank], first_[rank + 1] - first_[rank]);
        const auto found = std::partition_point(all.begin(), all.end(),
                                                [&](const LongWait& wait) { return wait.to <= time; });
        return first_[rank] + static_cast<std::size_t>(found - all.begin());
    }

    /// By their ends. With a coarse clock a whole chain can end in one tick, and then its head comes first.
    [[nodiscard]] std::vector<std::size_t> in_order_of_cause() const {
        std::vector<std::uint32_t> depths(waits_.size());
        std::vector<std::size_t> chain;
        for (std::size_t start = 0; start < waits_.size(); ++start) {
            auto index = start;
            while (depths[index] == 0) {
                depths[index] = 1;
                const auto& wait = waits_[index];
                const auto next = first_after(wait.late, wait.to);
                if (next == first_[wait.late] || waits_[next - 1].to != wait.to) break;
                chain.push_back(std::exchange(index, next - 1));
            }
            for (auto depth = depths[index]; !chain.empty(); chain.pop_back()) depths[chain.back()] = ++depth;
        }
        std::vector<std::size_t> order(waits_.size());
        std::iota(order.begin(), order.end(), 0);
        std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
            return std::tie(waits_[a].to, depths[a], a) < std::tie(waits_[b].to, depths[b], b);
        });
        return order;
    }

    /// For each wait, the end of its rank's wait before, or of the late rank's latest wait for this one.
    [[nodiscard]] std::vector<Ticks> in_step_since(const std::vector<std::size_t>& order) const {
        std::vector<Ticks> since(waits_.size());
        trace::FlatMap<Ticks> latest;
        for (const auto index : order) {
            const auto& wait = waits_[index];
            const auto* reverse = latest.find(trace::mix(wait.late, wait.rank));
            const auto own = index > first_[wait.rank] ? waits_[index - 1].to : 0;
            since[index] = std::min(std::max(own, reverse != nullptr ? *reverse : 0), wait.from);
            if (wait.stall == 0) latest[trace::mix(wait.rank, wait.late)] = wait.to;
        }
        return since;
    }

    void pass_blame(const std::vector<std::size_t>& order, const std::vector<Ticks>& since,
                    const std::vector<char>& in_scope) {
        // Blame for each tick of waiting passes to a run of one rank's waits: it rises at the last, and falls
        // before the first.
        std::vector<double> rise(waits_.size());
        std::vector<double> passed(ranks_.size());
        auto unexplained = std::vector(first_.begin() + 1, first_.end());
        for (auto it = order.rbegin(); it != order.rend(); ++it) {
            const auto& wait = waits_[*it];
            unexplained[wait.rank] = *it;
            passed[wait.rank] += rise[*it];
            if (wait.stall != 0) continue;
            const auto weight = std::max(passed[wait.rank], 0.0) + (in_scope[wait.rank] != 0 ? 1 : 0);

            const auto from = since[*it];
            const auto end = std::min(first_after(wait.late, wait.to), unexplained[wait.late]);
            const auto begin = std::min(first_after(wait.late, from), end);
            const auto whole = waited_before_[end] - waited_before_[begin];
            const auto too_early = begin < end ? from - std::min(from, waits_[begin].from) : 0;
            const auto passed_on = std::min(whole - too_early, wait.length());
            if (passed_on > 0) {
                const auto each = weight * static_cast<double>(passed_on) / static_cast<double>(whole);
                rise[end - 1] += each;
                if (begin > first_[wait.late]) rise[begin - 1] -= each;
            }
            if (passed_on == wait.length() || weight == 0) continue;
            ranks_[wait.late].caused += weight * static_cast<double>(wait.length() - passed_on);
            ranks_[wait.late].behind.push_back({from, wait.to, weight});
            ranks_[wait.rank].ahead.push_back({from, wait.from, weight, wait.late});
        }
    }

    /// Backwards from the rank that ends last: where a rank has waited, the path comes from the late one.
    void walk_path() {
        const auto last = std::max_element(runs_.begin(), runs_.end(),
                                           [](const Span& a, const Span& b) { return a.to < b.to; });
        auto rank = static_cast<Rank>(last - runs_.begin());
        auto unused = std::vector(first_.begin() + 1, first_.end());
        for (auto time = last->to;;) {
            const auto end = std::min(first_after(rank, time), unused[rank]);
            const bool waited = end > first_[rank];
            const auto from = waited ? waits_[end - 1].to : runs_[rank].from;
            if (from < time) ranks_[rank].on_path.push_back({from, time});
            if (!waited) break;
            unused[rank] = end - 1;
            const auto& wait = waits_[end - 1];
            if (wait.stall != 0) ranks_[rank].stalled[wait.stall] += wait.length();
            rank = wait.late;
            time = from;
        }
        for (auto& each : ranks_) std::reverse(each.on_path.begin(), each.on_path.end());
    }

    void find_sole_times() {
        // Of those who waited for one arrival, the last to come.
        std::map<std::pair<Rank, Ticks>, Ticks> last_to_come;
        for (const auto& wait : waits_) {
            if (wait.stall != 0 || ranks_[wait.late].on_path.empty()) continue;
            auto& from = last_to_come[{wait.late, wait.to}];
            from = std::max(from, wait.from);
        }
        std::vector<std::vector<Span>> awaited(ranks_.size());
        for (const auto& [arrival, from] : last_to_come)
            awaited[arrival.first].push_back({from, arrival.second});
        for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
            auto both = add_up(awaited[rank]);
            for (auto& span : both) span.weight = 1;
            both.insert(both.end(), ranks_[rank].on_path.begin(), ranks_[rank].on_path.end());
            for (const auto& span : add_up(both))
                ranks_[rank].sole += span.weight > 1 ? span.to - span.from : 0;
        }
    }

    std::vector<LongWait> waits_;  ///< By rank and end.
    const std::vector<Span>& runs_;
    std::vector<std::size_t> first_;  ///< Of each rank's waits.
    std::vector<Ticks> waited_before_{0};
    std::vector<RankChains> ranks_;
};

}  // namespace

std::vector<RankChains> trace_waits(std::vector<LongWait> waits, const std::vector<Span>& runs,
                                    const std::vector<char>& in_scope) {
    return Chains(std::move(waits), runs).trace(in_scope);
}

}  // namespace mpitrace::analyzer
