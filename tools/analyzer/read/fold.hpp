// The one shape of every analysis: fold each rank by itself, on all cores, and merge the parts.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "read/definitions.hpp"

namespace mpitrace::analyzer {

/// How many threads fold_ranks uses from now on; 0 is one for each core that this process may use.
void set_thread_count(unsigned threads);

/// fold_ranks without the types: a rank's fold returns its merge.
void fold_in_order(Rank ranks, std::string_view activity,
                   const std::function<std::function<void()>(Rank)>& fold);

/// Calls `merge(rank, fold(rank))` for each rank. Folds run side by side. Merges run one at a time and in
/// rank order, so the result is the same for any number of threads, and only a few parts exist at once. The
/// exception of the lowest failing rank is passed on. If the work is long and stderr is a terminal, a line
/// there shows `activity` and the progress.
template <class Fold, class Merge>
void fold_ranks(Rank ranks, std::string_view activity, const Fold& fold, const Merge& merge) {
    fold_in_order(ranks, activity, [&](Rank rank) -> std::function<void()> {
        auto part = std::make_shared<decltype(fold(rank))>(fold(rank));
        return [&merge, rank, part] { merge(rank, std::move(*part)); };
    });
}

/// A trace::ForEachRank that uses the threads of fold_ranks, and shows the progress of a recovery.
void recover_on_all_cores(Rank ranks, const std::function<void(Rank)>& work);

}  // namespace mpitrace::analyzer
