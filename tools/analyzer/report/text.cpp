// Findings in the manner of a compiler's diagnostics.

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "check/wording.hpp"
#include "report/details.hpp"
#include "report/formats.hpp"
#include "report/source_lines.hpp"
#include "report/table.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

void write_jobs(const CheckResult& result, bool all_accounts, const Painter& paint, std::ostream& out) {
    for (const auto& job : result.jobs) {
        out << paint(Style::bold, "job ") << printable(headline_of(job)) << '\n';
        if (!all_accounts && !job.needs_account()) continue;
        for (const auto& line : account_of(job)) out << "  " << printable(line) << '\n';
    }
}

void write_findings(const CheckResult& result, const Painter& paint, std::ostream& out) {
    SourceLines sources;
    for (const auto& group : groups_of(result)) {
        const auto& finding = *group.front();
        const auto* place = finding.site->place();
        const auto style = finding.severity == Severity::error ? Style::error : Style::warning;
        out << '\n'
            << paint(Style::bold, (place != nullptr ? place->position() : "mpitrace") + ":") << ' '
            << paint(style, std::string(name_of(finding.severity)) + ":") << ' '
            << paint(Style::bold, headline_of(finding)) << " [" << finding.rule->name << "]\n";
        if (const auto line = place != nullptr ? sources.line(*place, place->line) : std::nullopt)
            out << paint(Style::faint, fmt::format("{:>9} |", place->line)) << ' ' << printable(*line)
                << '\n';
        for (const auto& detail : details_of(group, result)) {
            auto label = paint(Style::note, fmt::format("{:>10}:", detail.label));
            for (const auto& line : detail.lines) {
                out << label << ' ' << printable(line) << '\n';
                label.assign(11, ' ');
            }
        }
    }
}

/// A job that could write nothing at all leaves `latest` on the one before it.
std::string which_job(const CheckResult& result) {
    if (result.jobs.size() != 1) return {};
    const auto& job = result.jobs.front();
    const auto age = job.description.age_as_latest;
    return age ? fmt::format(" ({}, started {} ago)", command_of(job), age_text(*age)) : "";
}

void write_conclusion(const CheckResult& result, const Painter& paint, std::ostream& out) {
    constexpr std::array styles = {Style::good, Style::error, Style::warning};
    out << '\n';
    for (const auto& text : result.remarks) out << paint(Style::note, "note: ") << printable(text) << '\n';
    for (const auto& text : result.warnings)
        out << paint(Style::warning, "warning: ") << printable(text) << '\n';
    for (const auto& text : result.problems)
        out << paint(Style::warning, "problem: ") << printable(text) << '\n';
    out << "mpitrace: " << paint(styles.at(index_of(result.verdict())), conclusion_of(result))
        << printable(which_job(result)) << '\n';
}

Table usage_table(const CheckResult& result) {
    return {"",
            "Handles by call site",
            result.call_sites,
            {{"", "peak", Unit::count, [](const auto& row) { return row.usage.peak; }},
             {"", "made", Unit::count, [](const auto& row) { return row.usage.made; }},
             {"", "open", Unit::count, [](const auto& row) { return row.usage.open; }},
             {"", "trend", Unit::text, [](const auto& row) { return std::string(name_of(row.usage.trend)); }},
             {"", "handle", Unit::text, [](const auto& row) { return std::string(noun_of(row.kind)); }},
             {"", "call site", Unit::text, [](const auto& row) { return row.site->text(); }}}};
}

}  // namespace

void write_text(const CheckResult& result, const ReportSettings& settings, std::ostream& out) {
    const Painter paint(settings.colour);
    write_jobs(result, false, paint, out);
    write_findings(result, paint, out);
    if (settings.call_sites) write_table_text(usage_table(result), 0, settings.colour, out);
    write_conclusion(result, paint, out);
}

void write_status_text(const CheckResult& result, bool colour, std::ostream& out) {
    write_jobs(result, true, Painter(colour), out);
    write_findings(result, Painter(colour), out);
}

}  // namespace mpitrace::analyzer
