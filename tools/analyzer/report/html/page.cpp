#include "report/html/page.hpp"

#include <fmt/core.h>

#include <ostream>

#include "report/details.hpp"
#include "report/source_lines.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

using namespace timeline;

constexpr OverviewBudget whole_budget = {120'000, 30'000, 512};
constexpr std::size_t room_for_findings = 1'500'000;
constexpr std::size_t most_at_one_line = 200;
constexpr std::size_t most_charts = 240;

class JobWriter {
public:
    JobWriter(const JobPicture& job, PageSites& sites)
        : job_(job), definitions_(job.archive.definitions()), sites_(sites) {}

    Json write(std::size_t share) {
        const auto& clock = definitions_.clock;
        Json json = {{"ranks", job_.archive.ranks()},
                     {"length", at(clock.start + clock.length) + 20},
                     {"focus", {at(job_.overview.focus_from), at(job_.overview.focus_to) + 1}},
                     {"notes", page_lines(job_.profile.caveats, 10)}};
        add_profile(json, clock, job_.profile, sites_, share);
        json["timeline"] = {
            {"rows", rows()}, {"arrows", arrows()}, {"notes", page_lines(timeline_notes(), 12)}};
        json["handles"] = handles(most_charts / share + handle_kind_count);
        return json;
    }

private:
    [[nodiscard]] std::uint64_t at(Ticks time) const { return nanoseconds_at(definitions_.clock, time); }
    [[nodiscard]] std::uint64_t length_of(Ticks ticks) const { return at(definitions_.clock.start + ticks); }

    std::size_t site_of(CallId call) {
        const auto [entry, fresh] = known_.try_emplace(call.key());
        if (!fresh) return entry->second;
        const auto& region = definitions_.regions[call.region];
        return entry->second = sites_.index(*job_.sites.at(call.context, region.name), region.family);
    }

    std::string pack(const Lane& lane) {
        PackedNumbers packed;
        std::uint64_t end = 0;
        for (const auto& slice : lane.slices()) {
            const auto start = std::max(at(slice.start), end);
            packed.add(start - end, std::max(at(slice.end), start) - start, site_of(slice.call));
            end = std::max(at(slice.end), start);
            if (slice.calls == 1 && slice.inside == slice.end - slice.start) {
                packed.add(0U);
            } else {
                packed.add(std::max<std::uint64_t>(slice.calls, 1), length_of(slice.inside),
                           length_of(slice.longest));
            }
        }
        coarsest_ = std::max(coarsest_, lane.resolution());
        return packed.text();
    }

    Json rows() {
        auto rows = Json::array();
        for (const auto& row : job_.overview.rows) {
            auto lanes = Json::array();
            const auto add = [&](const char* role, const Lane& lane) {
                if (&lane == &row.calls || !lane.slices().empty())
                    lanes.push_back({{"role", role}, {"slices", pack(lane)}});
            };
            for (const auto& lane : row.regions) add("regions", lane);
            add("calls", row.calls);
            add("callbacks", row.callbacks);
            rows.push_back({{"first", row.first},
                            {"last", row.last},
                            {"thread", row.thread},
                            {"lanes", std::move(lanes)}});
        }
        return rows;
    }

    [[nodiscard]] std::string arrows() const {
        PackedNumbers packed;
        for (const auto& arrow : job_.overview.arrows)
            packed.add(arrow.from, arrow.to, at(arrow.sent), at(arrow.received), arrow.bytes, arrow.tag);
        return packed.text();
    }

    /// Why calls are missing from some rank's timeline; empty if none are.
    [[nodiscard]] std::string_view gaps() const {
        for (const auto rank : job_.selection.ranks) {
            if (const auto reason = definitions_.ranks[rank].timeline_gaps; !reason.empty()) return reason;
        }
        return {};
    }

    [[nodiscard]] std::vector<std::string> timeline_notes() const {
        const auto& overview = job_.overview;
        std::vector<std::string> notes;
        if (overview.ranks_per_row > 1) {
            notes.push_back(
                fmt::format("Aggregated: the lower rows each show the mean of up to {} ranks. A few ranks, "
                            "such as those with findings and the latest, have rows of their own above them.",
                            overview.ranks_per_row));
        }
        if (coarsest_ > 0) {
            notes.push_back(fmt::format(
                "Aggregated: short calls are joined into blocks of up to {:.3g} ms, as high as the "
                "share of their time that was spent in those calls. Longer calls are exact.",
                1000 * definitions_.clock.seconds(coarsest_)));
        }
        if (overview.messages_per_arrow > 1)
            notes.push_back(
                fmt::format("Aggregated: about 1 in {} messages has an arrow.", overview.messages_per_arrow));
        if (overview.threads_left_out > 0)
            notes.push_back("There is no room for " + counted(overview.threads_left_out, "more thread") +
                            ".");
        if (!notes.empty())
            notes.emplace_back(
                "For the full detail of a part, run mpitrace report with --ranks, --from and --to.");
        if (const auto& scope = job_.profile.scope; !scope.ranks.empty() || scope.from > 0 || scope.to) {
            notes.push_back(fmt::format("Only {} of {}, from {:.6f} s to {:.6f} s, as asked for.",
                                        job_.selection.ranks.size(), counted(job_.archive.ranks(), "rank"),
                                        static_cast<double>(at(job_.selection.from)) / 1e9,
                                        static_cast<double>(at(job_.selection.to)) / 1e9));
        }
        if (!gaps().empty()) notes.push_back("The trace leaves calls out: " + std::string(gaps()));
        for (const auto& damage : overview.damage) notes.push_back("Not drawn: " + damage);
        return notes;
    }

    Json handles(std::size_t most) {
        const auto& all = job_.overview.handles;
        auto series = Json::array();
        for (std::size_t index = 0; index < std::min(most, all.size()); ++index) {
            const auto& [kind, site, open, levels] = all[index];
            PackedNumbers packed;
            for (const auto level : levels) packed.add(level);
            series.push_back({{"kind", handle_kind_names.at(index_of(kind))},
                              {"site", site ? Json(sites_.index(*site, Family::other)) : Json()},
                              {"open", open},
                              {"levels", packed.text()}});
        }
        std::vector<std::string> notes = {
            "Each step shows the most that each rank had in that 200th of the run, summed over ranks."};
        if (all.size() > most)
            notes.push_back("There is no room for " + counted(all.size() - most, "more call site") + ".");
        if (!gaps().empty())
            notes.emplace_back(
                "The trace leaves calls out, so these counts may be wrong; the findings do not rest on "
                "them.");
        return {{"series", std::move(series)}, {"notes", notes}};
    }

    const JobPicture& job_;
    const Definitions& definitions_;
    PageSites& sites_;
    std::unordered_map<std::uint64_t, std::size_t> known_;
    Ticks coarsest_ = 0;
};

/// The other calls that take part in a finding.
std::vector<const Note*> sides_of(const Finding& finding) {
    constexpr std::size_t most = 6;
    std::vector<const Note*> sides;
    for (const auto& note : finding.notes) {
        if (note.site && sides.size() < most) sides.push_back(&note);
    }
    return sides;
}

Json finding_json(const Finding& finding, const CheckResult& result, PageSites& sites, SourceLines& sources) {
    const auto* place = finding.site->place();
    Json json = {{"rule", finding.rule->name},
                 {"severity", name_of(finding.severity)},
                 {"headline", page_text(headline_of(finding))},
                 {"place", place != nullptr ? page_text(place->text()) : ""},
                 {"site", sites.index(*finding.site, Family::other)},
                 {"source", page_excerpt(place, sources, 3)},
                 {"sides", Json::array()},
                 {"job", nullptr},
                 {"details", Json::array()},
                 {"examples", Json::array()}};
    auto details = details_of(finding, result);
    for (const auto* side : sides_of(finding)) {
        const auto* other = side->site->place();
        const bool elsewhere =
            other != nullptr && (place == nullptr || other->position() != place->position());
        json["sides"].push_back({{"text", page_text(side->text, 800)},
                                 {"site", sites.index(*side->site, Family::other)},
                                 {"source", page_excerpt(elsewhere ? other : nullptr, sources, 1)}});
        for (auto& detail : details) std::erase(detail.lines, side->line());
    }
    for (const auto& detail : details) {
        if (!detail.lines.empty())
            json["details"].push_back({{"label", detail.label}, {"lines", page_lines(detail.lines, 40)}});
    }
    return json;
}

/// The calls that ranks were in when the trace ended.
Json stuck_json(const JobReport& job, PageSites& sites) {
    constexpr std::size_t most = 200;
    auto list = Json::array();
    for (const auto& ending : job.endings) {
        PackedNumbers ranks;
        for (const auto& [first, last] : ending.ranks.ranges()) ranks.add(first, last);
        for (const auto& wait : ending.waits) {
            if (list.size() == most) return list;
            list.push_back({{"ranks", ranks.text()},
                            {"who", ending.ranks.text()},
                            {"thread", wait.thread},
                            {"site", sites.index(*wait.call.site, Family::other)},
                            {"subject", page_text(wait.call.subject.text)},
                            {"ending", page_text(ending.text)}});
        }
    }
    return list;
}

/// A suite's folders differ in little but their time.
std::string title_of(const JobDescription& about) {
    if (!about.label.empty() || about.command.empty())
        return page_text(about.label.empty() ? about.name : about.label);
    const auto program = about.command.substr(0, about.command.find(' '));
    return page_text(std::string_view(about.command).substr(program.rfind('/') + 1), 100);
}

/// "was aborted"; empty if all ranks ended by themselves, or the trace does not tell.
std::string_view fate_of(const CheckResult& result, std::size_t index) {
    const auto& endings = result.jobs[index].endings;
    const auto any = [&](Ending how) { return std::ranges::count(endings, how, &RankEnding::ending) != 0; };
    const auto deadlock = [&](const Finding& finding) {
        return finding.rule->name == "deadlock" &&
               std::ranges::count(finding.jobs, index, &JobShare::job) != 0;
    };
    if (std::ranges::any_of(result.findings, deadlock)) return "hung in a deadlock";
    if (any(Ending::running)) return "had not ended";
    if (any(Ending::aborted)) return "was aborted";
    if (any(Ending::failed)) return "was ended by MPI";
    if (!any(Ending::killed)) return {};
    return std::ranges::all_of(endings, [](const auto& ending) { return !ending.waits.empty(); })
               ? "hung or crashed inside MPI"
               : "crashed or got killed";
}

/// "The job was aborted. "
std::string fates_text(const CheckResult& result) {
    std::map<std::string_view, std::uint64_t> counts;
    for (std::size_t job = 0; job < result.jobs.size(); ++job) ++counts[fate_of(result, job)];
    counts.erase("");
    std::string text;
    for (const auto& [fate, count] : counts) {
        const auto words =
            count > 1 && fate.starts_with("was ") ? "were" + std::string(fate.substr(3)) : std::string(fate);
        text += fmt::format("{} {}. ", result.jobs.size() == 1 ? "The job" : counted(count, "job"), words);
    }
    return text;
}

std::string markup(std::string_view text) {
    return escaped(page_text(text, 800), {{'<', "&lt;"}, {'&', "&amp;"}});
}

/// Plain HTML, for CI servers that show artifacts with scripts switched off.
std::string verdict_html(const CheckResult& result, bool checked) {
    constexpr std::size_t room = 100'000;
    auto conclusion =
        checked ? conclusion_of(result) : "not checked: another tool's archive has no handle lifecycles";
    if (checked && result.verdict() == Verdict::findings) conclusion = "failed: " + conclusion;
    conclusion.front() = static_cast<char>(std::toupper(conclusion.front()));
    auto html = fmt::format("<h1 class=\"{}\">{}</h1>\n", checked ? name_of(result.verdict()) : "unchecked",
                            markup(fates_text(result) + conclusion));
    const auto add = [&](std::string_view open, std::string_view text, std::string_view close) {
        if (html.size() < room) html += fmt::format("{}{}{}\n", open, markup(text), close);
    };
    for (const auto& problem : result.problems) add("<p>", problem, "</p>");
    for (const auto& warning : result.warnings) add("<p>Warning: ", warning, "</p>");
    for (const auto& remark : result.remarks) add("<p class=\"note\">", remark, "</p>");

    // Of many jobs, those that did not end well come first.
    std::vector<const JobReport*> jobs;
    for (const auto& job : result.jobs) jobs.push_back(&job);
    std::stable_partition(jobs.begin(), jobs.end(),
                          [](const JobReport* job) { return job->needs_account(); });
    std::size_t listed = 0;
    for (; listed < std::min(jobs.size(), Page::most_jobs) && html.size() < room; ++listed) {
        const auto& job = *jobs[listed];
        add("<p>", checked ? headline_of(job) : job.description.name, "</p>");
        if (!checked || !job.needs_account()) continue;
        for (const auto& line : account_of(job)) add("<pre>", line, "</pre>");
    }
    if (listed < jobs.size()) html += "<p>and " + counted(jobs.size() - listed, "more job") + "</p>\n";
    return html;
}

}  // namespace

// The findings come first, so that their sites are named whatever room is left.
Page::Page(const CheckResult& result, std::vector<std::size_t> jobs)
    : result_(result), chosen_(std::move(jobs)) {
    SourceLines sources;
    std::size_t bytes = 0;
    for (const auto& group : groups_of(result)) {
        const auto first = shown_.size();
        for (const auto* finding : std::span(group).first(std::min(group.size(), most_at_one_line))) {
            if (bytes > room_for_findings) return;
            auto json = finding_json(*finding, result, sites_, sources);
            json["first"] = first;
            bytes += page_json(json).size() + 60 * finding->examples.size();
            findings_.push_back(std::move(json));
            shown_.push_back(finding);
        }
    }
}

OverviewBudget Page::budget() const {
    const auto share = chosen_.size();
    return {whole_budget.slices / share, whole_budget.arrows / share,
            std::max<std::size_t>(whole_budget.rows / share, 64)};
}

void Page::add(const JobPicture& job) {
    const auto position = jobs_.size();
    const auto& report = result_.jobs.at(chosen_.at(position));
    auto json = JobWriter(job, sites_).write(chosen_.size());
    const auto in_job = [&](const Finding& finding) {
        return std::ranges::count(finding.jobs, chosen_[position], &JobShare::job) != 0;
    };
    json["title"] = title_of(job.archive.description());
    json["about"] = page_text(report.readable ? headline_of(report) : report.description.name);
    json["findings"] = std::ranges::count_if(result_.findings, in_job);
    json["fate"] = fate_of(result_, chosen_[position]);
    json["stuck"] = stuck_json(report, sites_);
    jobs_.push_back(std::move(json));
    for (std::size_t index = 0; index < findings_.size(); ++index) {
        if (auto& own = findings_[index]["job"]; own.is_null() && in_job(*shown_[index])) own = position;
        for (const auto& example : shown_[index]->examples) {
            if (example.job != chosen_.at(position) || !job.selection.has(example.rank) ||
                !job.selection.covers(example.time)) {
                continue;
            }
            findings_[index]["examples"].push_back(
                {{"job", position},
                 {"rank", example.rank},
                 {"thread", example.thread},
                 {"time", nanoseconds_at(job.archive.definitions().clock, example.time)}});
        }
    }
}

void Page::write(bool checked, std::ostream& out) {
    const auto readable = static_cast<std::size_t>(std::ranges::count_if(result_.jobs, &JobReport::readable));
    const Json data = {{"findingsLeftOut", result_.findings.size() - findings_.size()},
                       {"jobsLeftOut", readable - std::min(readable, chosen_.size())},
                       {"findings", std::move(findings_)},
                       {"sites", sites_.json()},
                       {"jobs", std::move(jobs_)}};
    auto rest = page_template;
    const auto copy_up_to = [&](std::string_view mark) {
        const auto position = rest.find(mark);
        out << rest.substr(0, position);
        rest.remove_prefix(position + mark.size());
    };
    copy_up_to("<!-- VERDICT -->");
    out << verdict_html(result_, checked);
    copy_up_to("\"DATA\"");
    out << page_json(data) << rest;
}

}  // namespace mpitrace::analyzer
