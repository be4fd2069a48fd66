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

/// The rules that the values of --fail-on or --ignore name. Both throw for an unknown name.
RuleSet rules_to_fail_on(const std::vector<std::string>& lists, bool strict = false);
/// The same for findings that are not proven, and so are no errors.
RuleSet rules_to_fail_on_unproven(const std::vector<std::string>& lists, bool strict);
RuleSet rules_to_ignore(const std::vector<std::string>& lists, bool strict = false);

}  // namespace mpitrace::analyzer
