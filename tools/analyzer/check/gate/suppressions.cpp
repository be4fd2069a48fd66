#include "check/gate/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/gate/identity.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

std::string path_pattern(std::string pattern) {
    if (pattern.starts_with("./")) pattern.erase(0, 2);
    return pattern.empty() || pattern.ends_with('/') ? pattern + '*' : pattern;
}

/// A pattern may leave out the first folders.
bool matches_end(const std::string& pattern, const std::string& path) {
    return !path.empty() && (matches(pattern, path) || matches("*/" + pattern, path));
}

void describe_uses(CheckResult& result) {
    for (const auto& use : result.suppressions) {
        const auto where = fmt::format("{}:{}", use.file, use.line);
        if (use.findings == 0) {
            result.warnings.push_back(fmt::format("{}: unused suppression: {}", where, use.text));
        } else {
            result.remarks.push_back(fmt::format("{}: suppressed {} with a count of {}: {}", where,
                                                 counted(use.findings, "finding"), use.count, use.text));
        }
    }
}

}  // namespace

void Suppressions::Entry::set(const EntryFile& source, const EntryLine& line, const Field& field) {
    const auto& key = field.key;
    if (key.empty() || key == "rule") {
        rules = rules_matching(field.pattern);
        if (rules.empty()) source.refuse(line, unknown_rule(field.value));
    } else if (key == "call") {
        call = lower_case(field.pattern);
    } else if (key == "function") {
        function = field.pattern;
    } else if (key == "file") {
        file = path_pattern(field.pattern);
    } else if (key == "module") {
        module = path_pattern(field.pattern);
    } else if (key == "frame") {
        reported_frame_only = lower_case(field.value) == "reported";
        if (!reported_frame_only && lower_case(field.value) != "any") {
            source.refuse(line, "frame is 'any' or 'reported', not '" + field.value + "'");
        }
    } else {
        source.refuse(line,
                      "unknown key '" + key + "': the keys are rule, call, function, file, module and frame");
    }
}

bool Suppressions::Entry::covers(const Finding& finding) const {
    if (!rules.empty() && !rules.contains(finding.rule)) return false;
    const auto sites = possible_sites(finding);
    return std::ranges::any_of(sites, [&](const CallStack* site) { return covers(*site); });
}

bool Suppressions::Entry::covers(const CallStack& site) const {
    if (!call.empty() && !matches(call, lower_case(site.call))) return false;
    if (site.frames.empty()) return covers(Frame{});
    if (reported_frame_only) return covers(*site.place());
    return std::ranges::any_of(site.frames, [&](const Frame& frame) { return covers(frame); });
}

bool Suppressions::Entry::covers(const Frame& frame) const {
    // Only a pattern that asks for folders sees those above the source root, or above a module.
    const auto& path = file.starts_with('/') ? frame.path : frame.file;
    if (!file.empty() && !matches_end(file, path)) return false;
    if (module.find('/') != std::string::npos) {
        if (!matches_end(module, frame.module_path)) return false;
    } else if (!module.empty() && !matches(module, frame.module)) {
        if (!module.ends_with(".so") || !matches(module + ".*", frame.module)) return false;
    }
    return function.empty() || matches(function, frame.function) ||
           matches(function, plain_name(frame.function)) ||
           matches(function, unqualified_name(frame.function));
}

void Suppressions::add(const EntryFile& file) {
    for (const auto& line : file.entries) {
        auto& entry = entries_.emplace_back();
        entry.use = {file.path, line.number, line.text, 0, 0};
        std::set<std::string> keys;
        for (const auto& field : line.fields) {
            if (field.key.empty() && !keys.empty()) {
                file.refuse(line, "'" + field.value + "' is not key=value; a value with spaces needs quotes");
            }
            if (!keys.insert(field.key.empty() ? "rule" : field.key).second) {
                file.refuse(line, "'" + field.key + "' is given twice: write one line for each");
            }
            entry.set(file, line, field);
        }
    }
}

void Suppressions::apply(CheckResult& result) const {
    for (const auto& entry : entries_) result.suppressions.push_back(entry.use);
    result.set_aside(result.suppressed, [&](const Finding& finding) {
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            if (!entries_[i].covers(finding)) continue;
            result.suppressions[i].findings += 1;
            result.suppressions[i].count += finding.count;
            return true;
        }
        return false;
    });
    describe_uses(result);
}

std::string suppression_for(const Finding& finding) {
    auto place = place_of(finding.site->place());
    if (place.file.starts_with(elsewhere)) place.file.erase(0, elsewhere.size());
    return std::string(finding.rule->name) + field_text("call", finding.site->call) +
           field_text("file", place.file) + field_text("module", place.module) +
           field_text("function", place.function) + (finding.site->frames.empty() ? "" : " frame=reported");
}

}  // namespace mpitrace::analyzer
