#include "check/gate/rule_choice.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "check/gate/entry_file.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

RuleSet rules_of(Severity severity) {
    RuleSet rules;
    for (const auto& rule : all_rules()) {
        if (rule.severity == severity) rules.insert(&rule);
    }
    return rules;
}

/// `warning` is what the word of that name stands for.
RuleSet rules_named(const std::string& name, const RuleSet& warning) {
    const auto word = rule_spelling(name);
    if (word == "error" || word == "errors") return rules_of(Severity::error);
    if (word == "warning" || word == "warnings") return warning;
    return rules_matching(word == "all" ? "*" : word);
}

RuleSet choose(const std::string& option, const std::vector<std::string>& lists, const RuleSet& warning) {
    RuleSet chosen;
    for (auto list : lists) {
        std::replace(list.begin(), list.end(), ',', ' ');
        // An unset shell variable must not switch the gate off.
        if (list.find_first_not_of(" \t\r\n") == std::string::npos) {
            throw std::runtime_error(option + " names no rule; to mean that, write 'none'");
        }
        std::istringstream names(list);
        for (std::string name; names >> name;) {
            if (rule_spelling(name) == "none") continue;
            auto rules = rules_named(name, warning);
            if (rules.empty()) throw std::runtime_error(option + ": " + unknown_rule(name));
            chosen.merge(rules);
        }
    }
    return chosen;
}

}  // namespace

std::string rule_spelling(std::string_view name) {
    auto spelling = lower_case(name);
    std::replace(spelling.begin(), spelling.end(), '_', '-');
    return spelling;
}

RuleSet rules_matching(std::string_view pattern) {
    const auto spelling = rule_spelling(pattern);
    RuleSet rules;
    for (const auto& rule : all_rules()) {
        if (matches(spelling, std::string(rule.name))) rules.insert(&rule);
    }
    return rules;
}

std::string unknown_rule(std::string_view name) {
    return "unknown rule '" + std::string(name) + "': the rules are " + comma_list(all_rules(), &Rule::name);
}

RuleSet rules_to_fail_on(const std::vector<std::string>& lists) {
    // Nobody who asks to fail on warnings means to let errors pass.
    return lists.empty() ? rules_of(Severity::error) : choose("--fail-on", lists, rules_matching("*"));
}

RuleSet rules_to_ignore(const std::vector<std::string>& lists) {
    return choose("--ignore", lists, rules_of(Severity::warning));
}

}  // namespace mpitrace::analyzer
