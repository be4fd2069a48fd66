// The one shape of every analysis: work on each rank by itself, on all cores, and merge the parts.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "parallel/rank.hpp"

namespace mpitrace::analyzer {

/// How many threads map_ranks uses from now on; 0 is one for each core that this process may use.
void set_thread_count(unsigned threads);

/// map_ranks without the types: a rank's work returns its merge.
void map_in_order(Rank ranks, std::string_view activity,
                  const std::function<std::function<void()>(Rank)>& work);

/// Calls `merge(rank, work(rank))` for each rank. Work runs side by side. Merges run one at a time and in
/// rank order, so the result is the same for any number of threads, and only a few parts exist at once. The
/// exception of the lowest failing rank is passed on. If the work is long and stderr is a terminal, a line
/// there shows `activity` and the progress.
template <class Work, class Merge>
void map_ranks(Rank ranks, std::string_view activity, const Work& work, const Merge& merge) {
    map_in_order(ranks, activity, [&](Rank rank) -> std::function<void()> {
        auto part = std::make_shared<decltype(work(rank))>(work(rank));
        return [&merge, rank, part] { merge(rank, std::move(*part)); };
    });
}

/// A trace::ForEachRank that uses the threads of map_ranks, and shows the progress of a recovery.
void recover_on_all_cores(Rank ranks, const std::function<void(Rank)>& work);

}  // namespace mpitrace::analyzer
