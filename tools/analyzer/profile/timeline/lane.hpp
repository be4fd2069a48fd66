// Calls that do not overlap, in a bounded number of slices.
#pragma once

#include <vector>

#include "replay/operations.hpp"

namespace mpitrace::analyzer::timeline {

using replay::CallId;

/// One call, or a block of short ones.
struct Slice {
    Ticks start = 0;
    Ticks end = 0;
    CallId call;  ///< The longest.
    std::uint64_t calls = 0;
    Ticks inside = 0;
    Ticks longest = 0;  ///< 0 if all were folded.

    void absorb(const Slice& other);
};

/// Over its budget it joins neighbours, but never into a block longer than its resolution. So the long calls,
/// which are the ones that people look for, stay as they were.
class Lane {
public:
    void add(const Slice& slice, std::size_t budget);
    void shrink_to(std::size_t budget);

    [[nodiscard]] const std::vector<Slice>& slices() const { return slices_; }
    /// 0 if nothing was joined.
    [[nodiscard]] Ticks resolution() const { return resolution_; }

private:
    void append(const Slice& slice);

    std::vector<Slice> slices_;
    Ticks resolution_ = 0;
};

}  // namespace mpitrace::analyzer::timeline
