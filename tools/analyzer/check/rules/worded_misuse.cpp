// The rules that one rank can decide. The library or the converter has put them into words.
#include <algorithm>
#include <charconv>

#include "check/rules/detectors.hpp"

namespace mpitrace::analyzer {
namespace {

void explain(Finding& finding, std::string_view text) {
    const auto end = std::min(text.find('\n'), text.size());
    finding.notes.push_back({std::string(text.substr(0, end)), nullptr});
    if (end < text.size()) finding.fix = text.substr(end + 1);
}

/// What the other call of a misuse has to do with it.
std::string_view part_of_other_call(Misuse misuse) {
    switch (misuse) {
        case Misuse::buffer_overlap: return "that operation was started by";
        case Misuse::buffer_modified:
        case Misuse::buffer_out_of_scope: return "this was found by";
        case Misuse::thread_level: return "the other thread is in";
        case Misuse::rma_epoch: return "what is open began with";
        default: return "the request was made by";
    }
}

/// A request that was dropped seems live for ever, and the mistake is the leak.
bool follows_from_leak(const Job& job, const RankState& state, const MisuseCount& misuse) {
    if (misuse.misuse < Misuse::buffer_overlap || misuse.misuse > Misuse::buffer_out_of_scope ||
        job.process(state.rank).ending != Ending::exited)
        return false;
    const auto lender =
        job.sites.find(misuse.misuse == Misuse::buffer_overlap ? misuse.made_at : misuse.context);
    return std::ranges::any_of(state.open, [&](const OpenSite& open) {
        return open.kind == HandleKind::request && open.site == lender && open.is(flag::active);
    });
}

Finding worded_finding(const Job& job, const MisuseCount& misuse) {
    Finding finding(rule_named(misuse_names.at(index_of(misuse.misuse))), job.sites.at(misuse.context),
                    misuse.times);
    finding.fix = "make the call as the standard allows";
    if (misuse.text) explain(finding, job.definitions().string(*misuse.text));
    if (const auto other = job.sites.find(misuse.made_at))
        finding.notes.push_back({std::string(part_of_other_call(misuse.misuse)), other});
    if (const auto start = job.sites.find(misuse.released_at))
        finding.notes.push_back({"it was started by", start});
    finding.examples.push_back({0, 0, misuse.thread, misuse.time, {}});
    finding.failure = misuse.flags;
    // A program may look at the code that a call returns, and its MPI does allow the tag.
    finding.proven = misuse.misuse == Misuse::call_failed ? (misuse.flags & failure::fatal) != 0
                                                          : misuse.misuse != Misuse::unportable_tag;
    return finding;
}

/// Those that the converter has found by the debug information: "RULE CONTEXT", and then the words.
std::vector<Finding> converted_findings(const Job& job, Rank rank) {
    std::vector<Finding> found;
    for (auto text : job.process(rank).misuses) {
        const auto space = text.find(' ');
        const auto words = text.find('\n');
        const auto* rule = find_rule(text.substr(0, space));
        std::uint32_t context = 0;
        if (rule == nullptr || words == text.npos || space > words ||
            std::from_chars(text.data() + space + 1, text.data() + words, context).ec != std::errc())
            continue;
        explain(found.emplace_back(*rule, job.sites.at(CallingContextId{context}), 1),
                text.substr(words + 1));
    }
    return found;
}

}  // namespace

void find_worded_misuse(const Job& job, const RankState& state, Findings& findings) {
    // Unseen calls may have done anything.
    const auto converted = job.process(state.rank).ending != Ending::cut_short
                               ? converted_findings(job, state.rank)
                               : std::vector<Finding>();
    for (const auto& finding : converted) findings.add(finding);
    for (const auto& misuse : state.misuses) {
        if (misuse.misuse < Misuse::invalid_argument || follows_from_leak(job, state, misuse) ||
            (misuse.misuse == Misuse::unportable_tag && job.definitions().asked_tag_limit))
            continue;
        auto finding = worded_finding(job, misuse);
        // The converter's names the variable.
        const auto is_same = [&](const Finding& other) {
            return other.rule == finding.rule && other.site == finding.site;
        };
        if (std::ranges::none_of(converted, is_same)) findings.add(std::move(finding));
    }
}

}  // namespace mpitrace::analyzer
