// Reads the application's buffers. Only MPITRACE_CHECKS=full does that.
#pragma once

#include <optional>

#include "intercept/memory/typemap.hpp"

namespace mpitrace::intercept {

/// A hash of the bytes. Nothing if reading them could fault, or move them from a device.
/// Spans on the thread's `own_stack`, above its pointer, need no question to the kernel.
std::optional<std::uint64_t> digest_of(std::span<const Span> spans, bool own_stack);

}  // namespace mpitrace::intercept
