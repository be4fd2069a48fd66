// libgcc's unwinder is slow, but the stack cache makes it rare. It is loaded in any case, and it tells where
// each return address is stored.
#include "trace/stack/unwind.hpp"

#include <unwind.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "mpitrace/vocabulary.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::trace {
namespace {

using Word = std::uintptr_t;

struct RawFrame {
    Word return_address;
    Word stack_pointer;  ///< At the call.
    Word frame_pointer;
};

const Word* word_at(Word address) { return reinterpret_cast<const Word*>(address); }

/// One frame more than is kept, for its stack pointer.
std::vector<RawFrame> raw_frames(Anchor anchor) {
    struct Walk {
        Anchor anchor;
        std::vector<RawFrame> frames;
    } walk{anchor, {}};
    const auto visit = [](_Unwind_Context* context, void* data) {
        auto& [start, frames] = *static_cast<Walk*>(data);
        RawFrame frame{_Unwind_GetIP(context), _Unwind_GetCFA(context), 0};
        if (frames.empty() && frame.return_address != reinterpret_cast<Word>(start.return_address))
            return _URC_NO_REASON;
        if (frame.return_address == 0) return _URC_END_OF_STACK;
#ifdef __x86_64__
        frame.frame_pointer = _Unwind_GetGR(context, 6);
#endif
        frames.push_back(frame);
        return frames.size() > limit::stack_depth ? _URC_END_OF_STACK : _URC_NO_REASON;
    };
    _Unwind_Backtrace(visit, &walk);
    if (walk.frames.empty()) walk.frames.push_back({reinterpret_cast<Word>(anchor.return_address), 0, 0});
    return std::move(walk.frames);
}

bool is_runtime(const std::optional<LoadedModule>& module) {
    const auto name = module ? module->file_name() : "";
    return name.starts_with("libc.so") || name.starts_with("libc-2") || name.starts_with("libpthread") ||
           name.starts_with("ld-linux");
}

#ifdef __x86_64__
/// Where `frame` has put its caller's frame pointer: among the registers that it pushed first, or at its own.
[[gnu::no_sanitize("address", "thread")]] const Word* saved_frame_pointer(const RawFrame& frame,
                                                                          const RawFrame& caller) {
    const auto holds_it = [&](Word address) __attribute__((no_sanitize("address", "thread"))) {
        return address >= frame.stack_pointer && address < caller.stack_pointer &&
               address % sizeof(Word) == 0 && *word_at(address) == caller.frame_pointer;
    };
    if (holds_it(frame.frame_pointer)) return word_at(frame.frame_pointer);
    for (Word pushed = 2; pushed <= 7; ++pushed) {
        const auto address = caller.stack_pointer - pushed * sizeof(Word);
        if (holds_it(address)) return word_at(address);
    }
    return nullptr;
}

// A function's frame has a fixed size at each call, so one return address gives the place of the next. The
// exception, a frame with alloca or a variable-length array, is found through its frame pointer: that is
// confirmed too.
[[gnu::no_sanitize("address", "thread")]] std::vector<Witness> witnesses_of(
    Anchor anchor, std::span<const RawFrame> frames) {
    std::vector<Witness> witnesses;
    const auto* frame_pointer = static_cast<const Word*>(anchor.frame);
    for (std::size_t index = 0; index < frames.size(); ++index) {
        const auto& frame = frames[index];
        if (frame.stack_pointer == 0) return {};
        const auto* slot = word_at(frame.stack_pointer) - 1;
        if (*slot != frame.return_address) return {};
        witnesses.push_back({slot, frame.return_address});
        if (index + 1 == frames.size()) break;
        const auto& caller = frames[index + 1];
        if (frame.frame_pointer >= frame.stack_pointer && frame.frame_pointer < caller.stack_pointer) {
            if (frame_pointer == nullptr || *frame_pointer != frame.frame_pointer) return {};
            witnesses.push_back({frame_pointer, frame.frame_pointer});
        }
        if (caller.frame_pointer != frame.frame_pointer) frame_pointer = saved_frame_pointer(frame, caller);
    }
    return witnesses;
}
#else
std::vector<Witness> witnesses_of(Anchor, std::span<const RawFrame>) { return {}; }
#endif

// After dlclose another library can be loaded at the same address. Its code is safe to read, since a return
// address points there; and where that code is the same, so is the place of the build id.
[[gnu::no_sanitize("address", "thread")]] void add_library_witnesses(const LoadedModule& library,
                                                                     Word return_address,
                                                                     std::vector<Witness>& witnesses) {
    const auto add = [&](Word address) __attribute__((no_sanitize("address", "thread"))) {
        const auto* word = word_at(address / sizeof(Word) * sizeof(Word));
        witnesses.push_back({word, *word});
    };
    add(return_address - 1);
    if (library.build_id.size() >= 2 * sizeof(Word))
        add(reinterpret_cast<Word>(library.build_id.data()) + sizeof(Word));
}

}  // namespace

Backtrace unwind(Anchor anchor) {
    static const auto own = module_at(&unwind).value_or(LoadedModule{});
    auto frames = raw_frames(anchor);
    std::vector<std::optional<LoadedModule>> modules;
    Backtrace trace;
    for (const auto& frame : frames) {
        // In a program, as in the unit tests, this code is part of the application.
        trace.in_callback = own.contains(frame.return_address) && !own.name.empty();
        if (trace.in_callback) break;
        const bool same =
            !modules.empty() && modules.back() && modules.back()->contains(frame.return_address);
        modules.push_back(same ? modules.back() : module_at(frame.return_address));
    }
    if (!trace.in_callback && modules.size() <= limit::stack_depth) {
        // The outermost frames are _start and the C library's.
        if (modules.size() > 2 && is_runtime(modules[modules.size() - 2])) modules.pop_back();
        while (modules.size() > 1 && is_runtime(modules.back())) modules.pop_back();
    }
    modules.resize(std::min<std::size_t>(modules.size(), limit::stack_depth));
    // The frame after the last is confirmed too: it shows that the stack ends there.
    frames.resize(std::min(frames.size(), modules.size() + 1));
    trace.witnesses = witnesses_of(anchor, frames);

    std::vector<Word> libraries;
    for (std::size_t index = 0; index < modules.size(); ++index) {
        trace.return_addresses.push_back(frames[index].return_address);
        const auto& module = modules[index];
        if (trace.witnesses.empty() || !module || module->name.empty() || is_runtime(module)) continue;
        if (std::find(libraries.begin(), libraries.end(), module->begin) != libraries.end()) continue;
        libraries.push_back(module->begin);
        add_library_witnesses(*module, frames[index].return_address, trace.witnesses);
    }
    return trace;
}

}  // namespace mpitrace::trace
