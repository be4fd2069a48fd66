// Tells the user's code from what it depends on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "archive/wrappers.hpp"

namespace mpitrace::analyzer {

/// From the most to the least likely to be the user's.
enum class Ownership : std::uint8_t {
    own,         ///< Its source is below the root.
    unknown,     ///< Its source is elsewhere, or it has no debug information.
    dependency,  ///< An installed or vendored package, or a binding of MPI.
    system,      ///< The language's runtime.
};

class SourceRoot {
public:
    /// An empty `folder` means the git checkout that holds the current folder, or else the current folder.
    /// It need not exist here: a trace may come from another machine.
    explicit SourceRoot(const std::filesystem::path& folder = {}, Wrappers wrappers = {});

    /// The path without "..", and relative if it is below the root.
    [[nodiscard]] std::string shorten(std::string_view file) const;
    /// `file` and `module` are empty where they are not known.
    [[nodiscard]] Ownership ownership(std::string_view file, std::string_view module,
                                      std::string_view function) const;
    [[nodiscard]] const Wrappers& wrappers() const { return wrappers_; }

private:
    Wrappers wrappers_;
    std::vector<std::string> prefixes_;  ///< The root with and without links resolved, ending in a slash.
};

/// What to call the library that a frame is in, as seen from `caller_module`. Empty if it is the language's
/// runtime, or cannot be told from the caller.
std::string library_name(std::string_view file, std::string_view module, std::string_view caller_module);

/// Whether a library of that name only passes the user's own MPI calls on.
bool is_binding(std::string_view library);

}  // namespace mpitrace::analyzer
