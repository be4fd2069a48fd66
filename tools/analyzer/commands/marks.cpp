#include "commands/marks.hpp"

#include <algorithm>
#include <set>

#include "export/marking.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

bool needs_several_ranks(const Rule& rule) {
    return !rule.is_leak() && std::ranges::count(misuse_names, rule.name) == 0;
}

std::vector<Example> places_of(const Finding& finding) {
    auto places = finding.examples;
    // A deadlock is where the trace ends.
    if (places.empty() && finding.jobs.size() == 1) {
        for (const auto rank : finding.cycle)
            places.push_back({finding.jobs.front().job, rank, 0, UINT64_MAX, {}});
    }
    return places;
}

std::string marker_text(const Finding& finding) {
    auto text = finding.site->text();
    for (const auto& note : finding.notes)
        text += (&note == finding.notes.data() ? ": " : "; ") + note.text +
                (note.site ? " (" + note.site->text() + ")" : "");
    return text;
}

}  // namespace

void mark_findings(const CheckResult& result, bool again) {
    std::map<std::size_t, std::vector<Marker>> by_job;
    std::set<std::size_t> with_findings;
    for (const auto& finding : result.findings) {
        if (!needs_several_ranks(*finding.rule)) continue;
        for (const auto& share : finding.jobs) with_findings.insert(share.job);
        for (const auto& place : places_of(finding)) {
            by_job[place.job].push_back({std::string(finding.rule->name), place.rank, place.thread,
                                         place.time, marker_text(finding)});
        }
    }
    for (std::size_t job = 0; again && job < result.jobs.size(); ++job) {
        if (result.jobs[job].readable && !with_findings.contains(job)) by_job[job];
    }
    for (const auto& [index, markers] : by_job) {
        const JobPath job{result.jobs[index].description.name};
        try {
            if (std::filesystem::exists(job.folder / job.anchor))
                set_markers(Archive(job, Archive::Foreign::refuse), markers);
        } catch (const std::runtime_error& error) {
            print_error(std::string("the findings were not marked: ") + error.what());
        }
    }
}

}  // namespace mpitrace::analyzer
