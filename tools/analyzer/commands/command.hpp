// To add a command, write its function in a file of this folder, and list it in commands.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mpitrace::analyzer {

/// An option as data, so that the parser, which is slow to compile, is included once.
struct Option {
    /// "-o,--output", or a bare name such as "PATH" for the positional arguments.
    std::string names;
    /// A bool is a flag. A vector takes one value each time that the option is given.
    std::variant<bool*, std::string*, std::vector<std::string>*, std::uint64_t*, double*,
                 std::optional<std::uint64_t>*, std::optional<double>*>
        target;
    std::string value_name;
    std::string help;
    std::vector<std::string> choices{};  ///< If there are any, other values are refused.
};
using Options = std::vector<Option>;
inline Options operator+(Options first, const Options& then) {
    first.insert(first.end(), then.begin(), then.end());
    return first;
}

/// The positional argument of the commands that read jobs; find_jobs resolves it.
Options job_paths_option(std::vector<std::string>& paths);

inline constexpr int status_unusable = 2;  ///< Bad usage, or no trace could be read.

/// A command calls this first, with its options. It fills in their targets, and throws if the command is not
/// to go on.
using Parse = std::function<void(const Options&)>;

struct Command {
    std::string_view name;
    std::string_view summary;
    /// Returns the exit status. An exception becomes its message and status_unusable.
    int (*function)(const Parse& parse);

    /// Calls that, and adds the options that every command takes.
    int run(const Parse& parse) const;
};

const std::vector<Command>& all_commands();

}  // namespace mpitrace::analyzer
