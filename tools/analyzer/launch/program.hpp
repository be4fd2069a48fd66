// Finds a program, and the libraries that it loads.
#pragma once

#include <filesystem>

#include "launch/child.hpp"

namespace mpitrace::analyzer {

/// The executable file that `word` names, on the PATH or as a path.
std::optional<std::filesystem::path> find_program(const std::string& word);

/// The shared libraries that a file loads, directly or not.
struct Linkage {
    std::vector<std::filesystem::path> libraries;
    Words missing;

    explicit Linkage(const std::filesystem::path& file);
};

}  // namespace mpitrace::analyzer
