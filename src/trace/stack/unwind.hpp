#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace mpitrace::trace {

/// A word of memory and the value that it had.
struct Witness {
    const std::uintptr_t* address;
    std::uintptr_t value;

    [[nodiscard, gnu::no_sanitize_address, gnu::no_sanitize_thread]] std::uintptr_t read() const {
        return *address;
    }
};

/// The frame of a function that the application has called: `__builtin_frame_address(0)` in it.
struct Anchor {
    const void* frame = nullptr;
    const void* return_address = nullptr;
};

/// The memory of one function's frame.
struct FrameExtent {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;

    [[nodiscard]] bool contains(const void* variable) const {
        return reinterpret_cast<std::uintptr_t>(variable) - begin < end - begin;
    }
};

/// A frame, with what its variables can be counted from.
struct FrameLayout : FrameExtent {
    std::uintptr_t frame_pointer = 0;  ///< 0 if it is not known.
};

struct Backtrace {
    std::vector<std::uintptr_t> return_addresses;  ///< Innermost first.
    std::vector<FrameLayout> frames;               ///< One for each of those. The last may be empty.
    /// If all of these are unchanged at the same anchor, so is the stack. Empty if it cannot be confirmed
    /// this way.
    std::vector<Witness> witnesses;
    std::vector<std::size_t> witnesses_up_to;  ///< For each return address, how many of those confirm it.
    /// An address in each page of witnesses that may be gone by then, as a fiber's can.
    std::vector<std::uintptr_t> doubtful_pages;
    /// The frame of mpitrace's own at which it ends, if it does. Mostly that has called the application back.
    std::optional<FrameExtent> own_frame;
    bool in_signal_handler = false;

    /// Drops the frames from this one on. Its own return address is still confirmed.
    void cut_at(std::size_t frame);
};

/// The application's frames above `anchor`, without those that start the process or thread. A stack that is
/// smashed, or made by hand, gives the frames that make sense.
Backtrace unwind(Anchor anchor);

/// Marks the function that calls the application back. After a tail call there, a stack starts in it.
#define MPITRACE_CALLS_BACK [[gnu::noinline, gnu::section("mpitrace_calls_back")]]

}  // namespace mpitrace::trace
