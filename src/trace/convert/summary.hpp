#pragma once

#include <span>

#include "trace/convert/location.hpp"
#include "trace/convert/remainder.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Writes the events that say how things stood when the rank's trace ended.
void write_summary(const Ledger& ledger, std::span<const PendingCall> pending, Location& out,
                   std::uint64_t time);
void write_unshown(const Ledger& ledger, const Unshown& unshown, Location& out, std::uint64_t time);

}  // namespace mpitrace::trace
