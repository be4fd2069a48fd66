// The one shape of every analysis: work on each rank by itself, on all cores, and merge the parts.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

namespace mpitrace::analyzer {

/// In MPI_COMM_WORLD, unless it is called a peer.
using Rank = std::uint32_t;

/// How many threads map_ranks uses from now on; 0 is one for each core that this process may use.
void set_thread_count(unsigned threads);
unsigned chosen_thread_count();

/// What a rank's work leaves to do.
using Merge = std::function<void()>;

/// The Merge that calls `merge(part)`, for a part that need not be copyable.
template <class Part, class Take>
Merge merging(Part part, Take merge) {
    return [merge, shared = std::make_shared<Part>(std::move(part))] { merge(std::move(*shared)); };
}

/// Calls `work(rank)` for each rank, side by side, and then what that returns. Merges run one at a time and
/// in rank order, so the result is the same for any number of threads, and only a few parts exist at once.
/// The exception of the lowest failing rank is passed on. If the work is long and stderr is a terminal, a
/// line there shows `activity` and the progress.
void map_in_order(Rank ranks, std::string_view activity, const std::function<Merge(Rank)>& work);

/// The same with `merge(rank, work(rank))`.
template <class Work, class Take>
void map_ranks(Rank ranks, std::string_view activity, const Work& work, const Take& merge) {
    map_in_order(ranks, activity,
                 [&](Rank rank) { return merging(work(rank), std::bind_front(std::cref(merge), rank)); });
}

/// A trace::ForEachRank that uses the threads of map_ranks, and shows the progress of a recovery.
void recover_on_all_cores(Rank ranks, const std::function<void(Rank)>& work);

}  // namespace mpitrace::analyzer
