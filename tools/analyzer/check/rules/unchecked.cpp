#include "check/rules/detectors.hpp"

#include <algorithm>

#include "check/rules/payloads.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

std::string why_uncompared(const std::vector<Process>& ranks) {
    for (const auto& rank : ranks) {
        if (!rank.timeline_gaps.empty())
            return "the timeline is not whole (" + std::string(rank.timeline_gaps) +
                   "), so no unmatched-send, and no deadlock among messages, can be found either";
        if (rank.whole() && !rank.has_arguments) return "an earlier mpitrace recorded no arguments";
        if (holds_too_much(rank)) return "a rank leaves too many handles open";
    }
    return {};
}

}  // namespace

std::vector<Unchecked> unchecked_on(const std::vector<Process>& ranks) {
    std::vector<Unchecked> unchecked;
    if (const auto why = why_uncompared(ranks); !why.empty())
        unchecked.push_back({"the messages and collectives", "were not all compared: " + why});

    const auto any_has = [&](Checks checks) {
        return std::ranges::count(ranks, checks, &Process::checks) > 0;
    };
    if (any_has(Checks::off)) {
        unchecked.push_back(
            {"the arguments, buffers, threads and epochs", "were not checked: MPITRACE_CHECKS was off"});
    } else if (any_has(Checks::by_default)) {
        unchecked.push_back(
            {"the buffers",
             "were not read, and were followed only in the first calls of each site: buffer-modified "
             "and the checks of heap blocks need MPITRACE_CHECKS=full",
             true});
    }

    std::set<std::string> modules;
    for (const auto& rank : ranks) {
        for (const auto path : rank.undescribed_modules) modules.emplace(path.substr(path.rfind('/') + 1));
    }
    if (!modules.empty()) {
        unchecked.push_back({"some buffers",
                             "were not held against their variables: there is no debug information for " +
                                 comma_list(modules, std::identity()),
                             true});
    }
    return unchecked;
}

}  // namespace mpitrace::analyzer
