#pragma once

#include "intercept/rank/holder.hpp"

namespace mpitrace::intercept {

/// The holders of a value that has had several at once, in the order of their making. One that a call has
/// claimed is not among them.
class Sharing {
public:
    void link(Holder& holder);
    void unlink(Holder& holder);
    /// The newest that was made at `address`. Null if there is none.
    [[nodiscard]] Holder* newest_at(Word address) const;

    [[nodiscard]] Holder* oldest() const { return oldest_; }
    [[nodiscard]] Holder* newest() const { return newest_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    std::size_t claims = 0;
    bool ready_made = false;   ///< MPI hands this value out for requests that are complete from the start.
    Holder* orphan = nullptr;  ///< A generalized request that was freed before its completion.
    trace::FlatMap<trace::GuessCell*> guesses;  ///< By site.

private:
    static constexpr std::size_t few = 16;

    [[nodiscard]] std::size_t bucket_of(Word address) const {
        return (address * 0x9e3779b97f4a7c15U >> 32U) & (buckets_.size() - 1);
    }
    void index(Holder& holder);
    void chain(Holder& holder);
    void unchain(Holder& holder);

    Holder* oldest_ = nullptr;
    Holder* newest_ = nullptr;
    std::size_t size_ = 0;
    /// Empty while the holders are few. Each is the newest of a chain through `older_here`.
    std::vector<Holder*> buckets_;
};

inline void Sharing::link(Holder& holder) {
    holder.older = newest_;
    holder.newer = nullptr;
    (newest_ != nullptr ? newest_->newer : oldest_) = &holder;
    newest_ = &holder;
    if (unlikely(++size_ > few || !buckets_.empty())) index(holder);
}

inline void Sharing::unlink(Holder& holder) {
    (holder.older != nullptr ? holder.older->newer : oldest_) = holder.newer;
    (holder.newer != nullptr ? holder.newer->older : newest_) = holder.older;
    --size_;
    if (unlikely(!buckets_.empty())) unchain(holder);
}

inline Holder* Sharing::newest_at(Word address) const {
    const auto next = buckets_.empty() ? &Holder::older : &Holder::older_here;
    auto* holder = buckets_.empty() ? newest_ : buckets_[bucket_of(address)];
    while (holder != nullptr && holder->address != address) holder = holder->*next;
    return holder;
}

}  // namespace mpitrace::intercept
