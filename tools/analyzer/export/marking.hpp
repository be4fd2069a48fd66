// Adds markers to a finished archive, for the findings that only the analyzer can make.
#pragma once

#include <span>

#include "archive/archive.hpp"

namespace mpitrace::analyzer {

struct Marker {
    std::string category;
    Rank rank = 0;
    std::uint32_t thread = 0;
    Ticks time = 0;  ///< Past the trace's end, it stands at that end.
    std::string text;
};

/// Replaces those of an earlier call, and keeps all others. Throws trace::Error.
void set_markers(const Archive& archive, std::span<const Marker> markers);

}  // namespace mpitrace::analyzer
