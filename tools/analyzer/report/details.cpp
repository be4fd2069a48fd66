#include "report/details.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "archive/function_name.hpp"
#include "check/wording.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

using Lines = std::vector<std::string>;

/// Calls `add` for the first `most` items, and says how many are left.
template <class Item, class Add>
void list_some(Lines& lines, const std::vector<Item>& items, std::size_t most, std::string_view indent,
               const Add& add) {
    for (std::size_t i = 0; i < std::min(items.size(), most); ++i) add(items[i]);
    if (items.size() > most)
        lines.push_back(fmt::format("{}and {} more; --format json lists all", indent, items.size() - most));
}

std::string inside(const CallStack& site) {
    const auto* wrapper = site.wrapper();
    return (site.library.empty() ? "" : " inside " + site.library) +
           (wrapper == nullptr ? ""
                               : " through " + (wrapper->function.empty() ? wrapper->position()
                                                                          : plain_name(wrapper->function)));
}

/// With the caller, which tells apart two uses of one helper.
std::string with_caller(const CallStack& site) {
    auto text = site.call + inside(site) + (site.place() != nullptr ? " at " + site.place()->text() : "");
    if (site.blamed + 1 < site.telling_frames())
        text += ", called from " + site.frames[site.blamed + 1].position();
    return text;
}

Lines example_lines(const Finding& finding) {
    std::vector<std::pair<std::string, RankSet>> alike;
    for (const auto& example : finding.examples) {
        const auto& text = example.subject.text;
        if (text.empty()) continue;
        auto same = std::ranges::find_if(alike, [&](const auto& known) { return known.first == text; });
        if (same == alike.end()) same = alike.insert(same, {text, {}});
        same->second.add(example.rank);
    }
    Lines lines;
    for (const auto& [text, ranks] : alike) lines.push_back(ranks.text() + ": " + text);
    return lines;
}

/// "#2-#34 33 frames of _pytest, pluggy"
std::string framework_line(const CallStack& site, std::size_t first, std::size_t end) {
    std::set<std::string> names;
    for (auto i = first; i < end; ++i)
        names.insert(library_name(site.frames[i].path, site.frames[i].module_path, {}));
    names.erase("");
    return fmt::format("#{}-#{} {} frames of {}", first, end - 1, end - first,
                       names.empty() ? "the runtime" : comma_list(names, std::identity()));
}

Lines stack_lines(const CallStack& site) {
    constexpr std::size_t most_foreign_frames = 3;
    Lines lines;
    const auto count = site.telling_frames();
    for (std::size_t i = 0; i < count; ++i) {
        const auto& frame = site.frames[i];
        const bool other_module =
            !frame.file.empty() && !frame.module.empty() && frame.module != site.place()->module;
        lines.push_back(fmt::format("#{} {}{}{}", i, frame.text(), frame.inlined ? " (inlined)" : "",
                                    other_module ? " (" + frame.module + ")" : ""));
        // What a library did for the user's code tells something. How a framework got to that code does not.
        const auto next = std::min(site.caller_of(i), count);
        if (i < site.blamed || !frame.users() || next - i - 1 <= most_foreign_frames) continue;
        lines.push_back(framework_line(site, i + 1, next));
        i = next - 1;
    }
    return lines;
}

Lines history_lines(const Finding& finding) {
    Lines lines;
    // A leak that was only made has no history to tell.
    if (finding.history.size() == 1 && finding.history.front().site == finding.site) return lines;
    for (const auto& entry : finding.history) {
        const auto times = entry.times == 1 ? "" : fmt::format(" ({} times)", entry.times);
        lines.push_back(fmt::format("{} by {}{}", entry.step, entry.site->text(), times));
    }
    return lines;
}

Lines usage_lines(const std::optional<Usage>& usage) {
    if (!usage || usage->made < 2) return {};
    Lines lines = {fmt::format("peak of {} live on one rank, of {} made; trend: {}", usage->peak, usage->made,
                               name_of(usage->trend))};
    if (!usage->ceiling_text.empty()) lines.push_back(usage->ceiling_text);
    return lines;
}

Lines note_lines(const Finding& finding) {
    Lines lines;
    for (const auto& note : finding.notes) lines.push_back(note.line());
    const auto candidates = finding.candidates.beside(finding.site);
    if (!candidates.sites.empty()) {
        lines.emplace_back(
            "MPI gave several handles the same value, so the site is a guess; other candidates:");
    }
    // Stacks that differ only further out would read alike.
    for (const auto& candidate : candidates.sites) {
        if (auto line = "  " + with_caller(*candidate); std::ranges::count(lines, line) == 0)
            lines.push_back(std::move(line));
    }
    if (candidates.has_more) lines.emplace_back("  and more");
    if (auto hint = finding.debug_hint(); !hint.empty()) lines.push_back(std::move(hint));
    return lines;
}

Lines job_lines(const Finding& finding, const CheckResult& result) {
    Lines lines;
    if (result.jobs.size() < 2) return lines;
    list_some(lines, finding.jobs, 5, "", [&](const JobShare& share) {
        lines.push_back(
            fmt::format("{}: {} on {}", result.jobs.at(share.job).title(), share.count, share.ranks.text()));
    });
    return lines;
}

std::string unfinished_text(const Unfinished& part, bool running) {
    auto text = part.site->text();
    if (!part.subject.text.empty()) text += ": " + part.subject.text;
    if (!part.absent.empty())
        text += "; " + part.absent.text() + (running ? " not there yet" : " never arrived");
    return text;
}

void add_ending(Lines& lines, const RankEnding& ending) {
    const bool running = ending.ending == Ending::running;
    lines.push_back(ending.ranks.text() + ": " + ending.text +
                    (ending.problem.empty() ? "" : ": " + ending.problem));
    if (ending.last_call) lines.push_back("  outside MPI; the last call was " + ending.last_call->text());
    for (const auto& wait : ending.waits) {
        const auto thread =
            wait.thread == 0 && ending.waits.size() == 1 ? "" : fmt::format("thread {} ", wait.thread);
        const auto duration = wait.seconds < 0.1 ? "" : fmt::format("for {:.1f} s ", wait.seconds);
        lines.push_back(fmt::format("  {}{}in {}{}", thread, duration,
                                    wait.in_callback ? "a callback of " : "",
                                    unfinished_text(wait.call, running)));
        for (const auto& request : wait.requests)
            lines.push_back("    request of " + unfinished_text(request, running));
        if (const auto left = wait.request_count - wait.requests.size())
            lines.push_back(fmt::format("    and {} more", left));
    }
}

void add_open_handles(Lines& lines, const Finding& open) {
    lines.push_back(fmt::format("  {} on {}, made by {}",
                                counted(open.count, open.kind ? noun_of(*open.kind) : "handle"),
                                open.ranks.text(), with_caller(*open.site)));
    if (open.usage && !open.usage->ceiling_text.empty()) lines.push_back("    " + open.usage->ceiling_text);
}

/// What the gate's options changed.
std::string gate_text(const CheckResult& result) {
    std::size_t failing = 0;
    std::size_t excused = 0;
    bool by_severity = true;
    for (const auto& finding : result.findings) {
        failing += finding.fails ? 1 : 0;
        excused += finding.excused ? 1 : 0;
        by_severity =
            by_severity && (finding.fails || finding.excused) == (finding.severity == Severity::error);
    }
    std::string text;
    if (!by_severity) text += fmt::format("; {} chosen by --fail-on", failing);
    if (excused > 0) text += fmt::format("; {} leaked only once", excused);
    if (!result.suppressed.empty()) text += fmt::format("; {} suppressed", result.suppressed.size());
    if (!result.ignored.empty()) text += fmt::format("; {} ignored", result.ignored.size());
    if (!result.baselined.empty()) text += fmt::format("; {} in the baseline", result.baselined.size());
    return text;
}

}  // namespace

std::string headline_of(const Finding& finding) {
    return finding.message() + inside(*finding.site) + ", on " + finding.ranks.text();
}

std::vector<Detail> details_of(const Finding& finding, const CheckResult& result) {
    std::vector<Detail> details = {
        {finding.count > finding.examples.size() ? "such as" : "which", example_lines(finding)},
        {"stack", stack_lines(*finding.site)},
        {"history", history_lines(finding)},
        {"live", usage_lines(finding.usage)},
        {"jobs", job_lines(finding, result)},
        {"note", note_lines(finding)},
        {"cause", finding.cause ? Lines{finding.cause->text} : Lines{}},
        {"fix", finding.fix.empty() ? Lines{} : Lines{finding.fix}},
    };
    std::erase_if(details, [](const Detail& detail) { return detail.lines.empty(); });
    return details;
}

std::vector<FindingGroup> groups_of(const CheckResult& result) {
    std::vector<FindingGroup> groups;
    std::map<std::string, std::size_t> by_position;
    for (const auto& finding : result.findings) {
        const auto* place = (finding.explains ? finding.explains : finding.site)->place();
        const auto index = place == nullptr
                               ? groups.size()
                               : by_position.try_emplace(place->position(), groups.size()).first->second;
        (index == groups.size() ? groups.emplace_back() : groups[index]).push_back(&finding);
    }
    return groups;
}

std::vector<Detail> details_of(const FindingGroup& group, const CheckResult& result) {
    const auto first = details_of(*group.front(), result);
    const auto first_stack = stack_lines(*group.front()->site);
    auto details = first;
    for (const auto* finding : std::span(group).subspan(1)) {
        Lines lines = {fmt::format("{}: {} [{}]", name_of(finding->severity), headline_of(*finding),
                                   finding->rule->name)};
        const bool same_library = finding->usage && group.front()->usage && finding->site->in_library() &&
                                  finding->site->library == group.front()->site->library;
        for (auto& detail : details_of(*finding, result)) {
            // What became of each handle inside a library is the library's affair.
            const bool inner = detail.label == "which" || detail.label == "such as" ||
                               detail.label == "history" || detail.label == "fix";
            if ((inner && same_library) || std::ranges::count(first, detail) != 0) continue;
            if (detail.label == "stack")
                std::erase_if(detail.lines,
                              [&](const auto& line) { return std::ranges::count(first_stack, line) != 0; });
            add_labelled(lines, detail, "  ");
        }
        details.push_back({"also", std::move(lines)});
    }
    return details;
}

void add_labelled(std::vector<std::string>& lines, const Detail& detail, std::string_view indent) {
    auto label = fmt::format("{}{}: ", indent, detail.label);
    for (const auto& line : detail.lines) {
        lines.push_back(label + printable(line));
        label.assign(label.size(), ' ');
    }
}

std::string command_of(const JobReport& job) {
    constexpr std::size_t longest = 100;
    const auto& command = job.description.command;
    const auto cut = command.find(' ', longest);
    return command.substr(0, cut) + (cut == std::string::npos ? "" : " ...");
}

std::string headline_of(const JobReport& job) {
    const auto& about = job.description;
    const auto name = about.label.empty() ? about.name : about.name + " [" + about.label + "]";
    if (!job.readable) return name + (job.untraced ? ": not traced" : ": cannot be read");
    auto text = name + ": " + counted(job.ranks, "rank");
    if (!about.command.empty()) text += " of " + command_of(job);
    if (job.origin == Archive::Origin::recovered) text += " (recovered)";
    if (job.origin == Archive::Origin::running) text += " (still running)";
    return text;
}

std::vector<std::string> account_of(const JobReport& job) {
    constexpr std::size_t most = 20;
    Lines lines;
    list_some(lines, job.problems, most, "", [&](const std::string& problem) { lines.push_back(problem); });
    // Of thousands of ranks, the few that differ from those killed while waiting tell the story.
    auto endings = job.endings;
    if (endings.size() > most) {
        std::stable_partition(endings.begin(), endings.end(), [](const RankEnding& ending) {
            return ending.waits.empty() ||
                   (ending.ending != Ending::killed && ending.ending != Ending::running);
        });
    }
    list_some(lines, endings, most, "", [&](const RankEnding& ending) { add_ending(lines, ending); });
    lines.insert(lines.end(), job.remarks.begin(), job.remarks.end());
    if (!job.open_handles.empty()) lines.emplace_back("open handles, which are not counted as leaks:");
    list_some(lines, job.open_handles, most, "  ",
              [&](const Finding& open) { add_open_handles(lines, open); });
    return lines;
}

std::string conclusion_of(const CheckResult& result) {
    const auto count = [](const auto& items, const auto& wanted) {
        return static_cast<std::uint64_t>(std::ranges::count_if(items, wanted));
    };
    const auto errors =
        count(result.findings, [](const Finding& f) { return f.severity == Severity::error; });
    const auto warnings = result.findings.size() - errors;
    const auto partial = count(result.jobs, [](const JobReport& job) { return !job.whole(); });

    auto text = result.verdict() == Verdict::findings ? "" : std::string(name_of(result.verdict())) + ": ";
    text += errors == 0 ? "no errors" : counted(errors, "error");
    if (warnings > 0) text += " and " + counted(warnings, "warning");
    text += " in " + counted(result.jobs.size(), "job");
    if (partial > 0 && result.jobs.size() == 1) {
        text += ", which was not seen whole";
    } else if (partial > 0) {
        text += fmt::format(", of which {} {} not seen whole", partial, partial == 1 ? "was" : "were");
    }
    return text + gate_text(result);
}

}  // namespace mpitrace::analyzer
