#include "archive/call_stack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace mpitrace::analyzer {
namespace {

/// Inlining multiplies the return addresses that were kept; the bound also ends a cycle of parents.
constexpr std::size_t most_frames = std::size_t{8} * limit::stack_depth;

/// Ownership is ordered from the most to the least likely to be mended by the user.
std::size_t innermost_of(const std::vector<Frame>& frames) {
    const auto merit = [](const Frame& frame) { return std::pair(frame.ownership, frame.file.empty()); };
    const auto best = std::ranges::min_element(frames, {}, merit);
    if (best != frames.end() && best->users()) return static_cast<std::size_t>(best - frames.begin());
    // With nothing but other people's code, the line that called MPI says the most. mpi4py only passes calls
    // on.
    const auto caller = std::ranges::find_if(frames, [](const Frame& frame) {
        return frame.python || !is_binding(library_name(frame.path, frame.module_path, {}));
    });
    return caller != frames.end() && caller->python ? static_cast<std::size_t>(caller - frames.begin()) : 0;
}

std::size_t outside_wrappers(const CallStack& stack, const Wrappers& wrappers) {
    for (auto index = stack.innermost; index < stack.frames.size(); index = stack.caller_of(index)) {
        const auto& frame = stack.frames[index];
        if (!wrappers.include(frame.function, frame.file, stack.call)) return index;
    }
    return stack.innermost;
}

std::string library_inside(const CallStack& stack) {
    for (auto inner = stack.innermost; inner-- > 0;) {
        const auto& frame = stack.frames[inner];
        auto name = library_name(frame.path, frame.module_path, stack.frames[stack.innermost].module_path);
        if (!name.empty()) return name;
    }
    return {};
}

auto identity(const Frame& frame) {
    return std::tie(frame.file, frame.line, frame.function, frame.module, frame.offset);
}

}  // namespace

std::string Frame::position() const {
    if (!file.empty()) return fmt::format("{}:{}", file, line);
    return fmt::format("{}+{:#x}", module.empty() ? "?" : module, offset);
}

std::string Frame::text() const { return function.empty() ? position() : position() + " in " + function; }

std::string CallStack::text() const {
    return place() == nullptr ? call : call + " at " + place()->position();
}

const Frame* CallStack::wrapper() const {
    for (auto index = blamed; index-- > innermost;) {
        if (index == innermost || frames[index].users()) return &frames[index];
    }
    return nullptr;
}

std::size_t CallStack::caller_of(std::size_t frame) const {
    while (++frame < frames.size() && !frames[frame].users()) {
    }
    return std::min(frame, frames.size());
}

std::size_t CallStack::telling_frames() const {
    auto count = frames.size();
    const auto starts_up = [](const Frame& frame) {
        return frame.ownership == Ownership::system && !frame.python;
    };
    while (count > blamed + 1 && starts_up(frames[count - 1])) --count;
    return count;
}

const Frame& frame_of(const CallStack* site) {
    static const Frame none;
    return site != nullptr && site->place() != nullptr ? *site->place() : none;
}

std::string place_text(const CallStack& site) {
    const auto* place = site.place();
    if (place == nullptr) return {};
    const auto& inner = site.frames.front();
    if (site.blamed == 0 || place->python || inner.function.empty()) return place->text();
    if (!place->file.empty()) return place->text() + ", inside " + inner.function;
    return inner.function + " (" + inner.position() + ")";
}

bool comes_before(const CallStack& a, const CallStack& b) {
    if (a.frames.empty() != b.frames.empty()) return b.frames.empty();
    // Fingerprints are numbered in this order, so it must not depend on the wrappers.
    if (!a.frames.empty() && identity(a.frames[a.innermost]) != identity(b.frames[b.innermost]))
        return identity(a.frames[a.innermost]) < identity(b.frames[b.innermost]);
    if (a.call != b.call) return a.call < b.call;
    return std::ranges::lexicographical_compare(a.frames, b.frames, {}, identity, identity);
}

CallSite StackTable::intern(std::string call, std::vector<Frame> frames) {
    auto key = call;
    for (auto& frame : frames) {
        // Compilers give line 0 to code that belongs to no one line.
        if (frame.line == 0) frame.path.clear();
        if (!frame.path.empty()) frame.offset = 0;
        frame.file = root_.shorten(frame.path);
        frame.module = frame.module_path.substr(frame.module_path.rfind('/') + 1);
        frame.ownership = root_.ownership(frame.path, frame.module_path, frame.function);
        key += fmt::format("{0}{1}{0}{2}{0}{3}{0}{4}{0}{5}", '\0', frame.function, frame.file, frame.line,
                           frame.module, frame.offset);
    }
    const std::lock_guard lock(mutex_);
    auto& site = stacks_[key];
    if (!site) {
        CallStack stack{std::move(call), std::move(frames)};
        stack.innermost = innermost_of(stack.frames);
        stack.blamed = outside_wrappers(stack, root_.wrappers());
        stack.library = library_inside(stack);
        site = std::make_shared<const CallStack>(std::move(stack));
    }
    return site;
}

CallSite CallSites::find(CallingContextId context) {
    const auto* call = definitions_.contexts.find(context);
    if (call == nullptr) return nullptr;
    const std::lock_guard lock(mutex_);
    auto& site = sites_[context];
    if (site) return site;
    std::vector<Frame> frames;
    for (const auto* outer = definitions_.contexts.find(call->parent);
         outer != nullptr && frames.size() < most_frames; outer = definitions_.contexts.find(outer->parent)) {
        auto& frame = frames.emplace_back();
        frame.function = definitions_.name_of(outer->region);
        frame.path = outer->file;
        frame.line = outer->line;
        frame.module_path = outer->module;
        frame.offset = outer->offset;
        frame.inlined = outer->inlined;
        frame.python = outer->python;
    }
    site = table_.intern(std::string(definitions_.name_of(call->region)), std::move(frames));
    return site;
}

CallSite CallSites::at(CallingContextId context, std::string_view call) {
    auto site = find(context);
    return site ? site : table_.intern(std::string(call), {});
}

}  // namespace mpitrace::analyzer
