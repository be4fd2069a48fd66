#include "intercept/rank/sharing.hpp"

#include <bit>
#include <utility>

namespace mpitrace::intercept {

[[gnu::noinline]] void Sharing::index(Holder& holder) {
    constexpr std::size_t longest_mean_chain = 4;
    if (size_ <= longest_mean_chain * buckets_.size()) return chain(holder);
    buckets_.assign(std::max(4 * few, std::bit_ceil(size_) / longest_mean_chain), nullptr);
    for (auto* next = oldest_; next != nullptr; next = next->newer) chain(*next);
}

void Sharing::chain(Holder& holder) {
    holder.older_here = std::exchange(buckets_[bucket_of(holder.address)], &holder);
    holder.newer_here = nullptr;
    if (holder.older_here != nullptr) holder.older_here->newer_here = &holder;
}

[[gnu::noinline]] void Sharing::unchain(Holder& holder) {
    if (holder.older_here != nullptr) holder.older_here->newer_here = holder.newer_here;
    (holder.newer_here != nullptr ? holder.newer_here->older_here : buckets_[bucket_of(holder.address)]) =
        holder.older_here;
    if (size_ == 0) buckets_.clear();
}

}  // namespace mpitrace::intercept
