#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "mpitrace/vocabulary.hpp"

namespace mpitrace::intercept {

/// The MPITRACE_* variables. docs/settings.md describes them.
struct Settings {
    enum class Mode : std::uint8_t { full, profile, leaks };

    std::filesystem::path working_directory;  ///< When the process started.
    std::filesystem::path directory;
    std::filesystem::path buffer_directory;
    std::string label;
    std::uint64_t max_size = std::uint64_t{1} << 30U;
    std::uint32_t excluded_families = 0;  ///< A bit for each Family.
    Mode mode = Mode::full;
    Checks checks = Checks::by_default;
    bool convert_later = false;
    bool monotonic_clock = false;

    std::string error;  ///< About the first invalid value.
    std::vector<std::string> warnings;

    static Settings read();
};

/// Prints a line on stderr, past the application's buffers.
void tell(const std::string& message);

}  // namespace mpitrace::intercept
