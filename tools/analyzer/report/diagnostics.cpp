#include "report/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/details.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

Diagnostic inconclusive(const CheckResult& result) {
    constexpr std::size_t most_jobs = 10;
    Diagnostic diagnostic;
    diagnostic.fingerprint = "inconclusive:1";
    diagnostic.headline = result.jobs.empty() ? "no MPI job was traced"
                                              : "the run was not seen whole, so leaks may have been missed";
    auto& lines = diagnostic.details;
    for (const auto& problem : result.problems) lines.push_back(printable(problem));
    std::size_t partial = 0;
    for (const auto& job : result.jobs) {
        if (job.whole() || ++partial > most_jobs) continue;
        lines.push_back("job " + printable(headline_of(job)));
        for (const auto& line : account_of(job)) lines.push_back("  " + printable(line));
    }
    if (partial > most_jobs)
        lines.push_back(fmt::format("and {} more; --format json lists all", partial - most_jobs));
    return diagnostic;
}

Diagnostic diagnostic_for(const Finding& finding, const CheckResult& result) {
    Diagnostic diagnostic{&finding,
                          finding.rule,
                          finding.fails,
                          finding.fingerprint,
                          finding.site->place(),
                          printable(headline_of(finding)),
                          {}};
    auto details = details_of(finding, result);
    // Consumers cut long texts, and a stack can be long.
    std::stable_partition(details.begin(), details.end(), [](const Detail& detail) {
        return detail.label == "cause" || detail.label == "fix";
    });
    for (const auto& detail : details) add_labelled(diagnostic.details, detail, "");
    return diagnostic;
}

}  // namespace

std::string Diagnostic::text() const {
    auto text = place != nullptr ? printable(place->position()) + ": " + headline : headline;
    for (const auto& line : details) text += '\n' + line;
    return text;
}

std::vector<Diagnostic> diagnostics_of(const CheckResult& result) {
    std::vector<Diagnostic> diagnostics;
    if (!result.whole()) diagnostics.push_back(inconclusive(result));
    for (const auto& finding : result.findings) diagnostics.push_back(diagnostic_for(finding, result));
    std::stable_partition(diagnostics.begin(), diagnostics.end(), [](const auto& one) { return one.fails; });
    return diagnostics;
}

std::string file_or_stand_in(const Frame* place) {
    if (place != nullptr && !place->file.empty()) return place->file;
    return place != nullptr && !place->module.empty() ? place->module : "mpitrace";
}

std::uint32_t line_or_first(const Frame* place) {
    return place != nullptr && !place->file.empty() ? place->line : 1;
}

}  // namespace mpitrace::analyzer
