// SARIF 2.1.0, with the properties that GitHub code scanning requires.
#include "check/rules/rules.hpp"
#include "report/diagnostics.hpp"
#include "report/formats.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::string_view root_id = "%SRCROOT%";

/// Even in plain text, SARIF gives brackets to links and braces to placeholders.
Json message(std::string_view text) {
    return {{"text", escaped(text, {{'[', "\\["}, {']', "\\]"}, {'\\', "\\\\"}, {'{', "{{"}, {'}', "}}"}})}};
}

Json artifact(const std::string& path) {
    std::string uri;
    for (const char c : path) {
        const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        const bool plain = letter || std::string_view("0123456789-._~/").find(c) != std::string_view::npos;
        uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    if (path.starts_with('/')) return {{"uri", "file://" + uri}};
    return {{"uri", uri}, {"uriBaseId", root_id}};
}

Json location(const Frame* frame, const std::string& text = {}) {
    Json json;
    json["physicalLocation"] = {{"artifactLocation", artifact(file_or_stand_in(frame))},
                                {"region", {{"startLine", line_or_first(frame)}}}};
    if (frame != nullptr && !frame->function.empty()) {
        json["logicalLocations"].push_back(
            {{"fullyQualifiedName", printable(frame->function)}, {"kind", "function"}});
    }
    if (!text.empty()) json["message"] = message(printable(text));
    return json;
}

/// GitHub ignores `stacks`, and shows a code flow instead.
void add_stack(Json& json, const CallStack& site) {
    if (site.frames.empty()) return;
    Json frames;
    Json steps;
    const auto count = site.telling_frames();
    for (std::size_t i = 0; i < count; ++i) {
        const auto& inward = site.frames[count - 1 - i];
        steps.push_back({{"location", location(&inward, inward.text())}, {"nestingLevel", i}});
        frames.push_back({{"location", location(&site.frames[i])}});
        if (!site.frames[i].module.empty()) frames.back()["module"] = printable(site.frames[i].module);
    }
    json["stacks"].push_back(
        {{"message", message(printable("The stack of " + site.call))}, {"frames", frames}});
    json["codeFlows"][0]["threadFlows"][0]["locations"] = steps;
}

void add_related(Json& json, const Finding& finding) {
    const auto relate = [&](const CallSite& site, const std::string& text) {
        if (!site || site == finding.site || site->place() == nullptr) return;
        auto& related = json["relatedLocations"];
        related.push_back(location(site->place(), text));
        related.back()["id"] = related.size();
    };
    for (const auto& entry : finding.history)
        relate(entry.site, std::string(entry.step) + " by " + entry.site->call);
    for (const auto& note : finding.notes) relate(note.site, note.text);
    for (const auto& site : finding.candidates.beside(finding.site).sites)
        relate(site, "or made by this " + site->call);
}

Json result_json(const Diagnostic& diagnostic, const CheckResult& result) {
    // GitHub takes the first sentence as the title.
    auto text = diagnostic.headline + '.';
    for (const auto& line : diagnostic.details) text += '\n' + line;
    const auto rules = all_rules();
    const auto* finding = diagnostic.finding;
    Json json = {{"ruleId", diagnostic.rule->name},
                 {"ruleIndex",
                  finding != nullptr ? static_cast<std::size_t>(finding->rule - rules.data()) : rules.size()},
                 {"level", diagnostic.level()},
                 {"message", message(text)},
                 {"locations", Json::array({location(diagnostic.place)})},
                 // The only key that GitHub reads.
                 {"partialFingerprints", {{"primaryLocationLineHash", diagnostic.fingerprint}}}};
    if (finding == nullptr) return json;
    json["occurrenceCount"] = finding->count;
    if (!finding->novelty.empty()) json["baselineState"] = finding->novelty == "new" ? "new" : "updated";
    add_stack(json, *finding->site);
    add_related(json, *finding);
    for (const auto& share : finding->jobs) {
        json["properties"]["jobs"].push_back(printable(result.jobs.at(share.job).title()));
    }
    return json;
}

std::string help_for(const Rule& rule) {
    if (&rule == &inconclusive_rule) {
        return "A rank is missing, untraced, cut short or damaged, so the absence of findings proves "
               "nothing. The message says how each rank ended. No suppression or baseline accepts this.";
    }
    const std::string_view where =
        rule.is_leak() ? "The alert is at the line that made the handle. MPI keeps its resources until it is "
                         "released, so a leak that repeats ends a long run."
                       : "The alert is at the line that made the MPI call.";
    return std::string(where) +
           " The message says how to mend it. To accept it instead, add a line that starts with `" +
           std::string(rule.name) +
           "` to a suppression file; `mpitrace check --gen-suppressions` prints one.";
}

Json rule_json(const Rule& rule) {
    const auto help = std::string(rule.summary) + ' ' + help_for(rule);
    return {{"id", rule.name},
            {"shortDescription", {{"text", rule.summary}}},
            {"fullDescription", {{"text", rule.summary}}},
            {"help", {{"text", help}, {"markdown", help}}},
            {"defaultConfiguration", {{"level", name_of(rule.severity)}}},
            {"properties",
             {{"tags", Json::array({"mpi", rule.is_leak() ? "leak" : "correctness"})},
              {"precision", rule.severity == Severity::error ? "very-high" : "high"},
              {"problem.severity", name_of(rule.severity)}}}};
}

Json invocation_json(const CheckResult& result, const std::vector<Diagnostic>& diagnostics) {
    auto notifications = Json::array();
    const auto notify = [&](std::string_view level, std::string_view text) {
        notifications.push_back({{"level", level}, {"message", message(text)}});
    };
    if (!result.whole()) notify("error", diagnostics.front().text());
    for (const auto& warning : result.warnings) notify("warning", printable(warning));
    for (const auto& remark : result.remarks) notify("note", printable(remark));
    // GitHub drops all results of an unsuccessful execution, the inconclusive one among them.
    return {{"executionSuccessful", true},
            {"exitCode", result.exit_status()},
            {"toolExecutionNotifications", notifications}};
}

}  // namespace

void write_sarif(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    const auto diagnostics = diagnostics_of(result);
    Json run;
    auto& driver = run["tool"]["driver"] = {{"name", "mpitrace"}, {"semanticVersion", MPITRACE_VERSION}};
    for (const auto& rule : all_rules()) driver["rules"].push_back(rule_json(rule));
    driver["rules"].push_back(rule_json(inconclusive_rule));
    run["originalUriBaseIds"][std::string(root_id)]["description"] = message("The source root.");
    run["invocations"].push_back(invocation_json(result, diagnostics));
    run["results"] = Json::array();
    for (const auto& diagnostic : diagnostics) run["results"].push_back(result_json(diagnostic, result));
    print_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                {"version", "2.1.0"},
                {"runs", Json::array({run})}},
               out);
}

}  // namespace mpitrace::analyzer
