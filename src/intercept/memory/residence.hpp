// Where a buffer lies, and whether that place is still there.
#pragma once

#include "intercept/memory/heap_blocks.hpp"
#include "intercept/rank/thread.hpp"

namespace mpitrace::intercept {

/// A call that is about to be forwarded.
struct Caller {
    Thread& thread;
    Site& site;
    trace::Anchor anchor;
};

struct StackFrames {
    std::vector<std::uintptr_t> return_addresses;
    std::vector<trace::FrameLayout> layouts;
    /// Empty unless the frames are on the stack that the thread was started on. From the lowest address up.
    std::vector<trace::Witness> witnesses;
};

class Residence {
public:
    Residence() = default;
    Residence(const Caller& caller, std::uint64_t address);

    /// Null unless it is in a frame.
    [[nodiscard]] const trace::FrameLayout* frame() const {
        return frames_ ? &frames_->layouts[frame_] : nullptr;
    }
    [[nodiscard]] std::uintptr_t return_address() const { return frames_->return_addresses[frame_]; }
    /// Whether the bytes are all in frames of this thread's own stack.
    [[nodiscard]] bool is_own_stack(Span bytes) const;

    /// A frame has returned if a word has changed that leads from it to its callers.
    [[nodiscard]] bool has_returned() const;

    std::optional<HeapBlock> heap_block;

private:
    std::shared_ptr<const StackFrames> frames_;
    std::size_t frame_ = 0;
    std::uint64_t address_ = 0;
    pthread_t thread_{};
};

}  // namespace mpitrace::intercept
