#pragma once

#include "archive/call_stack.hpp"

namespace mpitrace::analyzer {

/// Where a call was made, for a picture that has no room for its stack. Calls inside a library share the
/// user's frame, so the library's function is named too. Empty if the stack is.
inline std::string place_text(const CallStack& site) {
    const auto* place = site.place();
    if (place == nullptr) return {};
    const auto& inner = site.frames.front();
    if (site.blamed == 0 || place->python || inner.function.empty()) return place->text();
    if (!place->file.empty()) return place->text() + ", inside " + inner.function;
    return inner.function + " (" + inner.position() + ")";
}

}  // namespace mpitrace::analyzer
