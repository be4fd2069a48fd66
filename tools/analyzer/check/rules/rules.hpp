// To add a rule, write its detector (see detectors.hpp) or its OperationRule, and list it in rules.cpp.
#pragma once

#include <span>

#include "check/rule.hpp"

namespace mpitrace::analyzer {

std::span<const Rule> all_rules();
/// Null if there is no such rule.
const Rule* find_rule(std::string_view name);
/// For a name that the code spells out.
const Rule& rule_named(std::string_view name);

}  // namespace mpitrace::analyzer
