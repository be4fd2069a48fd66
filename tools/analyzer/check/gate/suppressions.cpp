#include "check/gate/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/gate/candidate_answers.hpp"
#include "check/gate/identity.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

std::string path_pattern(std::string pattern) {
    if (pattern.ends_with('/')) pattern += '*';
    return pattern.starts_with("./") ? pattern.substr(2) : pattern;
}

/// A pattern may leave out the first folders.
bool matches_end(const std::string& pattern, const std::string& path) {
    return !path.empty() && (matches(pattern, path) || matches("*/" + pattern, path));
}

std::array<std::string, 3> spellings_of(const std::string& function) {
    return {function, plain_name(function), unqualified_name(function)};
}

bool matches_function(const std::string& pattern, const std::string& function) {
    return pattern.empty() || std::ranges::any_of(spellings_of(function),
                                                  [&](const auto& name) { return matches(pattern, name); });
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

bool Suppressions::Entry::covers(const CallStack& site) const {
    if (!call.empty() && !matches(call, lower_case(site.call))) return false;
    const auto& frames = site.frames;
    if (frames.empty()) return caller.empty() && covers(Frame{});
    // An entry at a wrapper dates from before that was known as one, and covers all its callers.
    const auto end = reported_frame_only ? site.blamed + 1 : frames.size();
    for (auto index = reported_frame_only ? site.innermost : 0; index < end; ++index) {
        if (!covers(frames[index])) continue;
        const auto outer = site.caller_of(index);
        if (caller.empty() || (outer < frames.size() && matches_function(caller, frames[outer].function)))
            return true;
    }
    return false;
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
    return matches_function(function, frame.function);
}

void Suppressions::index(std::size_t number) {
    const auto& entry = entries_[number];
    std::string best;
    for (const auto& pattern : {entry.function, entry.caller, entry.file, entry.module}) {
        auto start = pattern.substr(0, pattern.find_first_of("*?\\"));
        if (!start.empty() && (best.empty() || by_start_[start].size() < by_start_[best].size()))
            best = std::move(start);
    }
    by_start_[best].push_back(number);
    start_lengths_.insert(best.size());
}

std::set<std::size_t> Suppressions::entries_for(const CallStack& site) const {
    std::set<std::size_t> numbers;
    const auto look_up = [&](std::string_view name) {
        for (const auto length : start_lengths_) {
            if (length > name.size()) break;
            const auto found = by_start_.find(std::string(name.substr(0, length)));
            if (found != by_start_.end()) numbers.insert(found->second.begin(), found->second.end());
        }
    };
    look_up("");
    for (const auto& frame : site.frames) {
        for (const auto& name : spellings_of(frame.function)) look_up(name);
        for (std::string_view path : {frame.file.c_str(), frame.path.c_str(), frame.module_path.c_str()}) {
            for (look_up(path); path.find('/') != path.npos; look_up(path))
                path.remove_prefix(path.find('/') + 1);
        }
    }
    return numbers;
}

void Suppressions::add(const EntryFile& file) {
    for (const auto& line : file.entries) {
        auto fields = file.fields_of(line, {"rule", "call", "function", "caller", "file", "module", "frame"},
                                     ": write one line for each");
        const bool has_rule = fields.contains("rule");
        const auto rules = has_rule ? rules_matching(fields["rule"].pattern) : RuleSet();
        if (has_rule && rules.empty()) file.refuse(line, unknown_rule(fields["rule"].value));
        const auto frame = lower_case(fields["frame"].value);
        if (!frame.empty() && frame != "any" && frame != "reported")
            file.refuse(line, "frame is 'any' or 'reported', not '" + fields["frame"].value + "'");
        entries_.push_back({{file.path, line.number, line.text},
                            rules,
                            lower_case(fields["call"].pattern),
                            fields["function"].pattern,
                            fields["caller"].pattern,
                            path_pattern(fields["file"].pattern),
                            path_pattern(fields["module"].pattern),
                            frame == "reported"});
        index(entries_.size() - 1);
    }
}

void Suppressions::apply(CheckResult& result) const {
    if (entries_.empty()) return;
    for (const auto& entry : entries_) result.suppressions.push_back(entry.use);
    const auto first_entry = [&](const Rule& rule, const CallStack& site) -> std::vector<std::size_t> {
        for (const auto number : entries_for(site)) {
            const auto& entry = entries_[number];
            if ((entry.rules.empty() || entry.rules.contains(&rule)) && entry.covers(site)) return {number};
        }
        return {};
    };
    CandidateAnswers<std::size_t, decltype(first_entry)> covering(first_entry, true);
    result.set_aside(result.suppressed, [&](const Finding& finding) {
        const auto numbers = covering.of(finding);
        if (numbers.empty()) return false;
        auto& use = result.suppressions[std::ranges::min(numbers)];
        use.findings += 1;
        use.count += finding.count;
        return true;
    });
    describe_uses(result);
}

std::string suppression_for(const Finding& finding) {
    const auto& site = *finding.site;
    auto place = place_of(site.place());
    if (place.file.starts_with(elsewhere)) place.file.erase(0, elsewhere.size());
    // Outside a library or a wrapper, the place is the caller already.
    const bool calls_mpi = site.wrapper() == nullptr && !site.in_library();
    const auto outer = site.caller_of(site.blamed);
    const auto caller = calls_mpi && outer < site.frames.size() ? place_of(&site.frames[outer]).function : "";
    return std::string(finding.rule->name) + field_text("call", site.call) + field_text("file", place.file) +
           field_text("module", place.module) + field_text("function", place.function) +
           field_text("caller", caller) + (site.frames.empty() ? "" : " frame=reported");
}

}  // namespace mpitrace::analyzer
