#include "profile/figures/places.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

std::string mention(const CallSite& site) {
    const bool has_line = site->frames.empty() || !site->place()->file.empty();
    return has_line ? site->text() : site->call + " at " + site->frames.front().text();
}

const CallSite& Places::site_of(replay::CallId call) {
    auto& site = known_[call.key()];
    if (site) return site;
    const auto function = function_of(call);
    const auto whole = function.family < Family::region ? sites_.find(call.context) : nullptr;
    if (!whole) return site = stacks_.intern(std::string(function.name), {});
    // A callback is told by its function, whichever MPI call ran it.
    const auto kept = function.family == Family::callback
                          ? 1
                          : whole->blamed + std::min<std::uint64_t>(depth_, whole->frames.size());
    auto frames = whole->frames;
    frames.resize(std::min<std::size_t>(kept, frames.size()));
    return site = stacks_.intern(whole->call, std::move(frames));
}

std::string Places::function_around(replay::CallId first, replay::CallId second) {
    const auto one = sites_.find(first.context);
    const auto other = sites_.find(second.context);
    if (!one || !other) return {};
    std::string innermost;
    for (auto a = one->frames.size(), b = other->frames.size(); a-- > 0 && b-- > 0;) {
        const auto& frame = one->frames[a];
        if (frame.function != other->frames[b].function || frame.module != other->frames[b].module) break;
        if (a < one->telling_frames() && !frame.function.empty()) innermost = frame.function;
        // From two lines of this one, even the same function is two calls of it.
        if (frame.line != other->frames[b].line || frame.offset != other->frames[b].offset) break;
    }
    return innermost;
}

}  // namespace mpitrace::analyzer
