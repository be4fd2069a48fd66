#pragma once

#include <cstdint>
#include <string_view>

namespace mpitrace::analyzer {

enum class Severity : std::uint8_t { error, warning };
inline std::string_view name_of(Severity severity) {
    return severity == Severity::error ? "error" : "warning";
}

struct Rule {
    std::string_view name;
    Severity severity;
    /// The start of a finding's message, with {count}, {s}, {times}, {handle} and {call}.
    std::string_view headline;
    /// One sentence for a list of rules.
    std::string_view summary;
    /// It is an error with --strict. Without, only its name makes it fail a gate, so that gates from before
    /// it keep their colour.
    bool strict = false;

    [[nodiscard]] Severity severity_if(bool strictly) const {
        return strict && strictly ? Severity::error : severity;
    }

    [[nodiscard]] bool is_leak() const { return name.ends_with("-leak"); }
};

}  // namespace mpitrace::analyzer
