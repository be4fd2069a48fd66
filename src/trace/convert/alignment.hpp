// Finds for each clock the offset and drift that put causes before their effects.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace mpitrace::trace {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// What one clock saw of a meeting, in nanoseconds. In true time, no `before` of a meeting follows an
/// `after`.
struct Sighting {
    std::uint64_t meeting = 0;
    std::uint32_t clock = 0;
    double before = -never;
    double after = never;
};

/// What to add to a clock's time.
struct Correction {
    double offset = 0;
    double drift = 0;
    [[nodiscard]] double at(double time) const { return offset + drift * time; }
};

/// A correction for each clock. Clock 0 gets none, nor does a clock of which the meetings say nothing.
std::vector<Correction> align_clocks(std::uint32_t clocks, std::vector<Sighting> sightings);

}  // namespace mpitrace::trace
