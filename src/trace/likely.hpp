#pragma once

namespace mpitrace::trace {

/// For the terms of a condition. [[likely]] says nothing about those, and GCC then lays each out as a jump.
[[gnu::always_inline]] inline bool likely(bool condition) {
    return __builtin_expect(static_cast<long>(condition), 1) != 0;
}

}  // namespace mpitrace::trace
