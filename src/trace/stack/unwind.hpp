#pragma once

#include <cstdint>
#include <vector>

namespace mpitrace::trace {

/// A word of memory and the value that it had.
struct Witness {
    const std::uintptr_t* address;
    std::uintptr_t value;
};

/// The frame of a function that the application has called: `__builtin_frame_address(0)` in it.
struct Anchor {
    const void* frame = nullptr;
    const void* return_address = nullptr;
};

struct Backtrace {
    std::vector<std::uintptr_t> return_addresses;  ///< Innermost first.
    /// If all of these are unchanged at the same anchor, so is the stack. Each can safely be read once those
    /// before it have matched. Empty if the stack cannot be confirmed this way.
    std::vector<Witness> witnesses;
    bool in_callback = false;  ///< It ends at mpitrace's own code, which called the application.
};

/// The application's frames above `anchor`, without those that start the process or thread.
Backtrace unwind(Anchor anchor);

}  // namespace mpitrace::trace
