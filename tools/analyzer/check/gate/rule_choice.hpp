// Rules as users name them, in options and in files.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "check/rules/rules.hpp"

namespace mpitrace::analyzer {

using RuleSet = std::set<const Rule*>;

/// Lower case, with hyphens.
std::string rule_spelling(std::string_view name);
/// `pattern` may have wildcards. The result is empty if it names no rule.
RuleSet rules_matching(std::string_view pattern);
/// "unknown rule 'x': the rules are ..."
std::string unknown_rule(std::string_view name);

/// A finding that is not proven is no error, even with --strict.
enum class Purpose : std::uint8_t { fail_on, fail_on_unproven, ignore };
/// The rules that the values of --fail-on or --ignore name. Throws for an unknown name.
RuleSet rules_to(Purpose purpose, const std::vector<std::string>& lists, bool strict);

}  // namespace mpitrace::analyzer
