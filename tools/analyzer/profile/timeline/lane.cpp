#include "profile/timeline/lane.hpp"

#include <algorithm>
#include <utility>

namespace mpitrace::analyzer::timeline {

void Slice::absorb(const Slice& other) {
    if (calls == 0 || other.longest > longest) call = other.call;
    end = std::max(end, other.end);
    calls += other.calls;
    inside += other.inside;
    longest = std::max(longest, other.longest);
}

void Lane::append(const Slice& slice) {
    if (!slices_.empty() && slice.end - slices_.back().start < resolution_)
        return slices_.back().absorb(slice);
    slices_.push_back(slice);
}

void Lane::add(const Slice& slice, std::size_t budget) {
    append(slice);
    if (slices_.size() > 2 * budget) shrink_to(budget);
}

void Lane::shrink_to(std::size_t budget) {
    while (slices_.size() > std::max<std::size_t>(budget, 1) && resolution_ < UINT64_MAX / 2) {
        resolution_ += std::max<Ticks>(resolution_ / 2, 64);
        for (const auto& slice : std::exchange(slices_, {})) append(slice);
    }
}

}  // namespace mpitrace::analyzer::timeline
