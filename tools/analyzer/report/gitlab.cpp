// GitLab's Code Quality report.
#include "report/diagnostics.hpp"
#include "report/formats.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

/// GitLab shows this one line, and nothing else.
std::string description_of(const Diagnostic& diagnostic, const CheckResult& result) {
    constexpr std::size_t most = 3;
    std::string text;
    if (const auto* finding = diagnostic.finding) {
        for (std::size_t i = 0; result.jobs.size() > 1 && i < std::min(most, finding->jobs.size()); ++i) {
            text += (i == 0 ? ", in " : ", ") + result.jobs.at(finding->jobs[i].job).title();
        }
        if (finding->jobs.size() > most)
            text += " and " + std::to_string(finding->jobs.size() - most) + " more";
        if (finding->cause) text += "; cause: " + finding->cause->text;
        if (!finding->fix.empty()) text += "; fix: " + finding->fix;
    } else {
        for (std::size_t i = 0; i < std::min(most, diagnostic.details.size()); ++i) {
            const auto& line = diagnostic.details[i];
            text += "; " + line.substr(std::min(line.find_first_not_of(' '), line.size()));
        }
    }
    return diagnostic.headline + printable(text);
}

}  // namespace

void write_gitlab(const CheckResult& result, const ReportSettings& /*settings*/, std::ostream& out) {
    auto issues = Json::array();
    for (const auto& diagnostic : diagnostics_of(result)) {
        const auto* severity = diagnostic.fails ? "critical" : "minor";
        issues.push_back({{"description", description_of(diagnostic, result)},
                          {"check_name", diagnostic.rule->name},
                          {"fingerprint", diagnostic.fingerprint},
                          {"severity", diagnostic.finding == nullptr ? "blocker" : severity},
                          {"location",
                           {{"path", file_or_stand_in(diagnostic.place)},
                            {"lines", {{"begin", line_or_first(diagnostic.place)}}}}}});
    }
    print_json(issues, out);
}

}  // namespace mpitrace::analyzer
