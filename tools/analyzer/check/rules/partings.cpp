#include "check/rules/partings.hpp"

#include <fmt/core.h>

#include "replay/rank_log.hpp"

namespace mpitrace::analyzer {

void Partings::Series::trim() {
    constexpr std::size_t most_kept = 64;
    apart.erase(apart.begin(), apart.upper_bound(together));
    while (apart.size() > most_kept) apart.erase(std::prev(apart.end()));
}

void Partings::add(const replay::Collective& collective) {
    const auto& first = collective.first();
    if (std::ranges::all_of(collective.members, &replay::Endpoint::frees_its_object))
        return void(series_.erase(replay::series_of(first)));
    auto& series = series_[replay::series_of(first)];
    const auto other = std::ranges::find_if(
        collective.members, [&](const auto* member) { return member->call.context != first.call.context; });
    if (other == collective.members.end()) {
        series.together = std::max(series.together, first.ordinal);
    } else {
        series.apart[first.ordinal] = {{first.rank, first.call.context},
                                       {(*other)->rank, (*other)->call.context}};
    }
    if (!series.apart.empty()) series.trim();
}

void Partings::merge(const Partings& other) {
    for (const auto& [key, part] : other.series_) {
        auto& series = series_[key];
        series.together = std::max(series.together, part.together);
        series.apart.insert(part.apart.begin(), part.apart.end());
        series.trim();
    }
}

std::vector<std::pair<std::string, CallingContextId>> Partings::notes_before(
    const replay::Endpoint& member) const {
    const auto series = series_.find(replay::series_of(member));
    if (series == series_.end()) return {};
    const auto first = series->second.apart.find(series->second.together + 1);
    if (first == series->second.apart.end() || first->first >= member.ordinal) return {};
    const auto& [one, other] = first->second;
    return {{fmt::format("the call sites differ from collective {} on, where rank {} was in", first->first,
                         one.rank),
             one.context},
            {fmt::format("and rank {} in", other.rank), other.context}};
}

}  // namespace mpitrace::analyzer
