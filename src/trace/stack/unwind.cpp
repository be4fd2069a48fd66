#include "trace/stack/unwind.hpp"

#include <unwind.h>

#include <algorithm>

#include "mpitrace/vocabulary.hpp"
#include "trace/memory/aside.hpp"
#include "trace/relaxed.hpp"
#include "trace/stack/address_space.hpp"
#include "trace/stack/walk.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the ends of MPITRACE_CALLS_BACK.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char __start_mpitrace_calls_back[];
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char __stop_mpitrace_calls_back[];
// NOLINTEND(bugprone-reserved-identifier)

namespace mpitrace::trace {
namespace {

std::uintptr_t bits(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

struct WalkedFrame {
    std::uintptr_t return_address;
    std::uintptr_t stack_pointer;  ///< At the call.
    std::optional<LoadedModule> module;
    std::size_t witnesses = 0;  ///< How many it took to get here.
    bool passed_signal = false;
    std::uintptr_t frame_pointer = 0;
};

/// The frames from the anchor's caller on. A few more than are kept, for those that will be dropped.
struct Walked {
    static constexpr std::size_t most = limit::stack_depth + 4;
    std::vector<WalkedFrame> frames;
    std::vector<Witness> witnesses;
};

#ifdef MPITRACE_READ_STACK_POINTER
Walked walk_from(Walk::Start start, Anchor anchor) {
    Walk walk(start, anchor.frame);
    for (std::size_t own = 0; walk.return_address() != bits(anchor.return_address); ++own) {
        if (own == Walked::most || !walk.step()) return {};
    }
    std::vector<WalkedFrame> frames;
    do {
        frames.push_back({walk.return_address(), walk.stack_pointer(), walk.module(), walk.witnesses.size(),
                          walk.passed_signal(), walk.frame_pointer()});
    } while (frames.size() < Walked::most && walk.step());
    return {std::move(frames), std::move(walk.witnesses)};
}

[[gnu::noinline]] std::uintptr_t next_instruction() {
    asm volatile("");
    return bits(__builtin_return_address(0));
}
#else
/// Other processors have libgcc's unwinder, which trusts the stack and names no witnesses.
Walked walk_with_libgcc(Anchor anchor) {
    struct Search {
        std::uintptr_t first;
        std::vector<WalkedFrame> frames;
    } search{bits(anchor.return_address), {}};
    const auto visit = [](_Unwind_Context* context, void* data) {
        auto& [first, frames] = *static_cast<Search*>(data);
        const std::uintptr_t address = _Unwind_GetIP(context);
        if (address != 0 && (!frames.empty() || address == first))
            frames.push_back({address, _Unwind_GetCFA(context), module_at(address)});
        return frames.size() < Walked::most ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &search);
    return {std::move(search.frames), {}};
}
#endif

bool is_runtime(const WalkedFrame& frame) {
    const auto name = frame.module ? frame.module->file_name() : "";
    return name.starts_with("libc.so") || name.starts_with("libc-2") || name.starts_with("libpthread") ||
           name.starts_with("ld-linux");
}

/// In a program, as in the unit tests, this code is part of the application.
bool is_own(const WalkedFrame& frame) {
    return frame.module && frame.module->contains(reinterpret_cast<std::uintptr_t>(&unwind)) &&
           !frame.module->name.empty();
}

/// Some processors cannot jump from an entry point to its wrapper, and leave a frame for it.
bool is_entry_point(const WalkedFrame& frame) {
    return is_own(frame) && (frame.return_address <= bits(__start_mpitrace_calls_back) ||
                             frame.return_address > bits(__stop_mpitrace_calls_back));
}

bool can_be_unloaded(const WalkedFrame& frame) {
    return frame.module && !frame.module->name.empty() && !is_runtime(frame);
}

std::vector<std::uintptr_t> doubtful_pages(const std::vector<Witness>& witnesses, Anchor anchor) {
    std::vector<std::uintptr_t> pages;
    auto last = bits(anchor.frame);
    for (const auto& witness : witnesses) {
        const auto address = bits(witness.address);
        if (address / small_page != last / small_page && !is_in_thread_stack(address))
            pages.push_back(last = address);
    }
    return pages;
}

Backtrace backtrace_of(Walked walked, Anchor anchor) {
    auto& frames = walked.frames;
    if (frames.empty()) frames.push_back({bits(anchor.return_address), 0, module_at(anchor.return_address)});
    Backtrace trace;
    const auto first = std::find_if_not(frames.begin(), frames.end(), is_entry_point);
    auto end = std::find_if(first, frames.end(), is_own);
    trace.in_signal_handler = (end != frames.end() ? *end : frames.back()).passed_signal;
    if (end != frames.end()) {
        trace.own_frame = {end->stack_pointer, (end + 1 != frames.end() ? end + 1 : end)->stack_pointer};
    } else if (end - first <= limit::stack_depth) {
        // The outermost frames are _start and the C library's.
        if (end - first > 2 && is_runtime(end[-2])) --end;
        while (end - first > 1 && is_runtime(end[-1])) --end;
    }
    // The frame after the last is confirmed too: it shows that the stack ends there.
    if (!trace.own_frame) end = first + std::min<std::ptrdiff_t>(end - first, limit::stack_depth);
    trace.witnesses = std::move(walked.witnesses);
    if (end != frames.end()) trace.witnesses.resize(end->witnesses);
    trace.doubtful_pages = doubtful_pages(trace.witnesses, anchor);
    if (!trace.witnesses.empty() && std::any_of(first, end, can_be_unloaded))
        trace.witnesses.push_back({&unloadings, peek(unloadings)});
    for (auto frame = first; frame != end; ++frame) {
        const auto caller = frame + 1 != frames.end() ? frame + 1 : frame;
        trace.return_addresses.push_back(frame->return_address);
        trace.witnesses_up_to.push_back(frame->witnesses);
        trace.frames.push_back({{frame->stack_pointer, caller->stack_pointer}, frame->frame_pointer});
    }
    return trace;
}

}  // namespace

void Backtrace::cut_at(std::size_t frame) {
    const auto outer = witnesses.begin() + static_cast<std::ptrdiff_t>(witnesses_up_to.at(frame));
    const auto is_of_frame = [](const Witness& witness) { return witness.address != &unloadings; };
    witnesses.erase(std::remove_if(outer, witnesses.end(), is_of_frame), witnesses.end());
    return_addresses.resize(frame);
    frames.resize(frame);
    witnesses_up_to.resize(frame);
}

[[gnu::noinline]] Backtrace unwind(Anchor anchor) {
#ifdef MPITRACE_READ_STACK_POINTER
    __builtin_unwind_init();
    Walk::Start start{next_instruction(), 0, bits(__builtin_frame_address(0))};
    asm volatile(MPITRACE_READ_STACK_POINTER : "=r"(start.stack_pointer));
    return aside([&] { return backtrace_of(walk_from(start, anchor), anchor); });
#else
    return backtrace_of(walk_with_libgcc(anchor), anchor);
#endif
}

}  // namespace mpitrace::trace
