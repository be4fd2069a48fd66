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

class TextWriter {
public:
    TextWriter(const CheckResult& result, bool colour, std::ostream& out)
        : result_(result), paint_(colour), out_(out) {}

    void jobs(bool all_accounts) {
        for (const auto& job : result_.jobs) {
            out_ << paint_(Style::bold, "job ") << printable(headline_of(job)) << '\n';
            if (!all_accounts && job.whole() && std::ranges::none_of(job.endings, &RankEnding::has_failed))
                continue;
            for (const auto& line : account_of(job)) out_ << "  " << printable(line) << '\n';
        }
    }

    void findings() {
        for (const auto& group : groups_of(result_)) write(group);
    }

    void conclusion() {
        constexpr std::array styles = {Style::good, Style::error, Style::warning};
        out_ << '\n';
        for (const auto& remark : result_.remarks)
            out_ << paint_(Style::note, "note: ") << printable(remark) << '\n';
        for (const auto& warning : result_.warnings)
            out_ << paint_(Style::warning, "warning: ") << printable(warning) << '\n';
        for (const auto& problem : result_.problems)
            out_ << paint_(Style::warning, "problem: ") << printable(problem) << '\n';
        out_ << "mpitrace: " << paint_(styles.at(index_of(result_.verdict())), conclusion_of(result_))
             << printable(which_job()) << '\n';
    }

private:
    /// A job that could write nothing at all leaves `latest` on the one before it.
    [[nodiscard]] std::string which_job() const {
        if (result_.jobs.size() != 1) return {};
        const auto& job = result_.jobs.front();
        const auto age = job.description.age_as_latest;
        return age ? fmt::format(" ({}, started {} ago)", command_of(job), age_text(*age)) : "";
    }

    void write(const FindingGroup& group) {
        const auto& finding = *group.front();
        const auto* place = finding.site->place();
        const auto severity = finding.severity;
        out_ << '\n'
             << paint_(Style::bold, (place != nullptr ? place->position() : "mpitrace") + ":") << ' '
             << paint_(severity == Severity::error ? Style::error : Style::warning,
                       std::string(name_of(severity)) + ":")
             << ' ' << paint_(Style::bold, headline_of(finding)) << " [" << finding.rule->name << "]\n";
        if (const auto source = place != nullptr ? sources_.line(*place, place->line) : std::nullopt) {
            out_ << paint_(Style::faint, fmt::format("{:>9} |", place->line)) << ' ' << printable(*source)
                 << '\n';
        }
        for (const auto& detail : details_of(group, result_)) {
            auto label = paint_(Style::note, fmt::format("{:>10}:", detail.label));
            for (const auto& line : detail.lines) {
                out_ << label << ' ' << printable(line) << '\n';
                label.assign(11, ' ');
            }
        }
    }

    const CheckResult& result_;
    Painter paint_;
    std::ostream& out_;
    SourceLines sources_;
};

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
    TextWriter writer(result, settings.colour, out);
    writer.jobs(false);
    writer.findings();
    if (settings.call_sites) write_table_text(usage_table(result), 0, settings.colour, out);
    writer.conclusion();
}

void write_status_text(const CheckResult& result, bool colour, std::ostream& out) {
    TextWriter writer(result, colour, out);
    writer.jobs(true);
    writer.findings();
}

}  // namespace mpitrace::analyzer
