#include "profile/causes/tiny_messages.hpp"

#include <fmt/core.h>

#include <map>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {

std::vector<TinyMessages> BurstCounter::notable() const {
    std::vector<TinyMessages> found;
    sent_.for_each([&](const auto& entry) {
        if (entry.first.count >= std::max<std::uint64_t>(1000, 10 * entry.first.bursts))
            found.push_back(entry.first);
    });
    return found;
}

void add_tiny_messages(const Clock& clock, std::vector<TinyMessages> found, Places& places,
                       Profile& profile) {
    struct Sum {
        std::uint64_t count = 0;
        std::uint64_t bytes = 0;
        std::uint64_t bursts = 0;
        Ticks spared = 0;
        RankSet peers;
    };
    std::ranges::sort(found, {}, &TinyMessages::peer);
    std::map<CallSite, std::map<Rank, Sum>> by_site;
    for (const auto& tiny : found) {
        auto& sum = by_site[places.site_of(tiny.call)][tiny.rank];
        sum.count += tiny.count;
        sum.bytes += tiny.bytes;
        sum.bursts += tiny.bursts;
        sum.spared += (tiny.count - tiny.bursts) * tiny.each;
        sum.peers.add(tiny.peer);
    }
    for (const auto& [site, ranks] : by_site) {
        const auto& [rank, sum] =
            *std::ranges::max_element(ranks, {}, [](const auto& entry) { return entry.second.spared; });
        profile.hindrances.push_back(
            {.kind = HindranceKind::tiny_messages,
             .rank = rank,
             .site = site,
             .count = sum.count,
             .bytes = sum.bytes,
             .gain = std::min(clock.seconds(sum.spared), profile.run_time),
             .text = fmt::format(
                 "Rank {} sends {} of {} on average to {}, {} in a row, by {}{}", rank,
                 counted(sum.count, "message"), bytes_text(sum.bytes / sum.count), sum.peers.text(),
                 sum.count / sum.bursts, mention(site),
                 ranks.size() > 1 ? "; it is alike on " + counted(ranks.size() - 1, "more rank") : ""),
             .fix = "each message has a fixed cost, whatever its length: collect those for one peer in a "
                    "buffer, and send that"});
    }
}

}  // namespace mpitrace::analyzer
