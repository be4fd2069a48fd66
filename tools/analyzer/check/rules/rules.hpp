// To add a rule, write its detector (see detectors.hpp), and list both in rules.cpp.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace mpitrace::analyzer {

enum class Severity : std::uint8_t { error, warning };
std::string_view name_of(Severity severity);

struct Rule {
    std::string_view name;
    Severity severity;
    /// The start of a finding's message, with {count}, {s}, {times}, {handle} and {call}.
    std::string_view headline;
    /// One sentence for a list of rules.
    std::string_view summary;

    [[nodiscard]] bool is_leak() const { return name.ends_with("-leak"); }
};

std::span<const Rule> all_rules();
/// Null if there is no such rule.
const Rule* find_rule(std::string_view name);
/// For a name that the code spells out.
const Rule& rule_named(std::string_view name);

}  // namespace mpitrace::analyzer
