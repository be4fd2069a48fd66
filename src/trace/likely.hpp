// For the terms of a condition on a frequent path. [[likely]] says nothing about those, and GCC then lays
// each out as a jump.
#pragma once

namespace mpitrace {

[[gnu::always_inline]] inline bool likely(bool condition) {
    return __builtin_expect(static_cast<long>(condition), 1) != 0;
}
[[gnu::always_inline]] inline bool unlikely(bool condition) {
    return __builtin_expect(static_cast<long>(condition), 0) != 0;
}

}  // namespace mpitrace
