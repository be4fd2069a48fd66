#include "intercept/memory/residence.hpp"

namespace mpitrace::intercept {
namespace {

std::uint64_t address_of(const trace::Witness& witness) {
    return reinterpret_cast<std::uint64_t>(witness.address);
}

std::shared_ptr<const StackFrames> frames_of(const trace::Backtrace& trace) {
    auto frames = std::make_shared<StackFrames>();
    if (trace.in_signal_handler) return frames;
    frames->return_addresses = trace.return_addresses;
    frames->layouts = trace.frames;
    const auto is_own = [](const trace::FrameLayout& frame) {
        return frame.begin <= frame.end && trace::is_in_thread_stack(frame.begin) &&
               trace::is_in_thread_stack(frame.end);
    };
    if (!std::ranges::all_of(trace.frames, is_own)) return frames;
    std::ranges::copy_if(trace.witnesses, std::back_inserter(frames->witnesses),
                         [](const auto& witness) { return trace::is_in_thread_stack(address_of(witness)); });
    std::ranges::sort(frames->witnesses, {}, address_of);
    return frames;
}

}  // namespace

Residence::Residence(const Caller& caller, std::uint64_t address)
    : address_(address), thread_(pthread_self()) {
    constexpr std::uint64_t largest_stack = std::uint64_t{1} << 36U;
    if (address - reinterpret_cast<std::uint64_t>(caller.anchor.frame) >= largest_stack) return;
    auto frames = caller.thread.stack_frames.find(caller.anchor, 0, frames_of);
    const auto holder = std::ranges::find_if(
        frames->layouts, [&](const auto& layout) { return layout.begin <= address && address < layout.end; });
    if (holder == frames->layouts.end()) return;
    frame_ = static_cast<std::size_t>(holder - frames->layouts.begin());
    frames_ = std::move(frames);
}

bool Residence::is_own_stack(Span bytes) const {
    return frames_ && !frames_->witnesses.empty() && pthread_equal(thread_, pthread_self()) != 0 &&
           bytes.begin >= frames_->layouts.front().begin && bytes.end <= frames_->layouts.back().end;
}

bool Residence::has_returned() const {
    // Another thread's stack may be gone.
    if (!is_own_stack({address_, address_})) return false;
    const auto first = std::ranges::upper_bound(frames_->witnesses, address_, {}, address_of);
    return std::any_of(first, frames_->witnesses.end(),
                       [](const auto& witness) { return witness.read() != witness.value; });
}

}  // namespace mpitrace::intercept
