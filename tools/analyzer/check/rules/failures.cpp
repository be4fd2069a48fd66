#include "check/rules/detectors.hpp"

#include <algorithm>

namespace mpitrace::analyzer {
namespace {

bool is_any_of(const Finding& finding, std::initializer_list<std::string_view> rules) {
    return std::ranges::count(rules, finding.rule->name) > 0;
}

bool involves(const Finding& finding, const CallSite& site) {
    return finding.site == site || std::ranges::count(finding.notes, site, &Note::site) > 0;
}

/// Higher for a better explanation, and 0 for none.
int explains(const Finding& finding, const Finding& failed) {
    const bool is_mismatch =
        is_any_of(finding, {"type-mismatch", "message-truncated", "collective-mismatch"});
    if (is_any_of(finding,
                  {"invalid-argument", "stale-handle", "start-active-request", "active-request-freed",
                   "buffer-overlap", "rma-epoch", "rma-out-of-bounds", "ready-send-early"}))
        return finding.site == failed.site ? 3 : 0;
    if (is_mismatch && involves(finding, failed.site)) return 2;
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

}  // namespace mpitrace::analyzer
