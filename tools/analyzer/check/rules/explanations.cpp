// One mistake can break several rules. This ties their findings together, so that it reads as one.
#include <algorithm>

#include "check/rules/detectors.hpp"

namespace mpitrace::analyzer {
namespace {

bool mentions(const Finding& finding, const CallSite& site) {
    return site && (finding.site == site || std::ranges::count(finding.notes, site, &Note::site) > 0);
}

bool share_a_call(const Finding& one, const Finding& other) {
    return mentions(one, other.site) ||
           std::ranges::any_of(other.notes, [&](const Note& note) { return mentions(one, note.site); });
}

bool is_any_of(const Finding& finding, std::initializer_list<std::string_view> rules) {
    return std::ranges::count(rules, finding.rule->name) > 0;
}

/// Higher for a better explanation, and 0 for none.
int explains(const Finding& finding, const Finding& failed) {
    const bool is_mismatch =
        is_any_of(finding, {"type-mismatch", "message-truncated", "collective-mismatch"});
    if (is_any_of(finding,
                  {"invalid-argument", "stale-handle", "start-active-request", "active-request-freed",
                   "buffer-overlap", "rma-epoch", "rma-out-of-bounds", "ready-send-early"}))
        return finding.site == failed.site ? 3 : 0;
    if (is_mismatch && mentions(finding, failed.site)) return 2;
    // It surfaces in whichever call completes the receive.
    auto ranks = finding.ranks;
    ranks.add(failed.ranks);
    const bool share_a_rank = ranks.size() < finding.ranks.size() + failed.ranks.size();
    return is_mismatch && (failed.failure & failure::of_message) != 0 && share_a_rank ? 1 : 0;
}

}  // namespace

std::vector<Finding> with_failures_explained(std::vector<Finding> findings) {
    for (auto& failed : findings) {
        if (failed.rule->name != "call-failed") continue;
        auto& best = *std::ranges::max_element(findings, {},
                                               [&](const Finding& other) { return explains(other, failed); });
        if (explains(best, failed) == 0) continue;
        if (!failed.notes.empty())
            best.notes.push_back(
                {failed.notes.front().text, best.site != failed.site ? failed.site : nullptr});
        best.failure |= failed.failure;
        failed.count = 0;
    }
    std::erase_if(findings, [](const Finding& finding) {
        return finding.count == 0 && finding.rule->name == "call-failed";
    });
    return findings;
}

std::vector<Finding> with_hangs_explained(std::vector<Finding> findings) {
    const auto all_of_rule = [&](std::string_view rule) {
        std::vector<Finding*> found;
        for (auto& finding : findings) {
            if (finding.rule->name == rule) found.push_back(&finding);
        }
        return found;
    };
    const auto mismatches = all_of_rule("collective-mismatch");
    const auto behind = [&](const Finding& finding) {
        const auto found = std::ranges::find_if(
            mismatches, [&](const Finding* mismatch) { return share_a_call(finding, *mismatch); });
        return found != mismatches.end() ? *found : nullptr;
    };
    for (auto* deadlock : all_of_rule("deadlock")) {
        auto* mismatch = behind(*deadlock);
        if (mismatch == nullptr) continue;
        deadlock->cause = {mismatch->rule->name, "the ranks disagree about " + mismatch->site->text()};
        deadlock->fix = mismatch->fix;
        if (!mismatch->explains) mismatch->explains = deadlock->site;
    }
    // Collectives that are out of step pair the wrong calls, so a cycle through them says nothing more.
    for (auto* stall : all_of_rule("potential-deadlock")) {
        if (behind(*stall) != nullptr) stall->count = 0;
    }
    std::erase_if(findings, [](const Finding& finding) {
        return finding.rule->name == "potential-deadlock" && finding.count == 0;
    });
    return findings;
}

}  // namespace mpitrace::analyzer
