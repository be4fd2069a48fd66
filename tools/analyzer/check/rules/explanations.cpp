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

}  // namespace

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
