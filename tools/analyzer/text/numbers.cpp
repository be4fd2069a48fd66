#include "text/numbers.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace mpitrace::analyzer {

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string seconds_text(double seconds) {
    const auto size = std::abs(seconds);
    if (size == 0) return "0";
    if (size < 0.9995e-6) return fmt::format("{:.0f} ns", seconds * 1e9);
    const bool micro = size < 0.9995e-3;
    const bool milli = size < 0.9995;
    const auto scaled = seconds * (micro ? 1e6 : milli ? 1e3 : 1);
    const auto decimals = std::abs(scaled) < 9.995 ? 2 : std::abs(scaled) < 99.95 ? 1 : 0;
    return fmt::format("{:.{}f} {}", scaled, decimals, micro ? "us" : milli ? "ms" : "s");
}

std::string bytes_text(std::uint64_t bytes) {
    constexpr std::array<std::string_view, 7> units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) return bytes == 0 ? "0" : fmt::format("{} B", bytes);
    auto scaled = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; scaled >= 1023.95; scaled /= 1024) ++unit;
    return fmt::format("{:.1f} {}", scaled, units.at(unit));
}

std::string age_text(double seconds) {
    const auto whole = static_cast<std::uint64_t>(seconds);
    for (const auto& [length, unit] : {std::pair(86400U, "day"), {3600U, "hour"}, {60U, "minute"}}) {
        if (whole / length >= 2) return counted(whole / length, unit);
    }
    return counted(whole, "second");
}

}  // namespace mpitrace::analyzer
