#include "check/gate/rule_choice.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "check/gate/entry_file.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

RuleSet rules_of(Severity severity, bool strict) {
    RuleSet rules;
    for (const auto& rule : all_rules()) {
        if (rule.severity_if(strict) == severity) rules.insert(&rule);
    }
    return rules;
}

RuleSet rules_named(const std::string& name, Purpose purpose, bool strict) {
    const auto word = rule_spelling(name);
    const bool warnings = word == "warning" || word == "warnings";
    if (word == "error" || word == "errors")
        return rules_of(Severity::error, strict && purpose != Purpose::fail_on_unproven);
    if (warnings && purpose == Purpose::ignore) return rules_of(Severity::warning, strict);
    // Nobody who asks to fail on warnings means to let errors pass.
    return rules_matching(warnings || word == "all" ? "*" : word);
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

RuleSet rules_to(Purpose purpose, const std::vector<std::string>& lists, bool strict) {
    if (lists.empty() && purpose == Purpose::fail_on) return rules_of(Severity::error, strict);
    const std::string option = purpose == Purpose::ignore ? "--ignore" : "--fail-on";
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
            auto rules = rules_named(name, purpose, strict);
            if (rules.empty()) throw std::runtime_error(option + ": " + unknown_rule(name));
            if (purpose != Purpose::ignore && !strict && find_rule(rule_spelling(name)) == nullptr)
                std::erase_if(rules, [](const Rule* rule) { return rule->strict; });
            chosen.merge(rules);
        }
    }
    return chosen;
}

}  // namespace mpitrace::analyzer
