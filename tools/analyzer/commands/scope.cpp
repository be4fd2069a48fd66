#include "commands/scope.hpp"

#include <charconv>
#include <stdexcept>

#include "archive/rank_set.hpp"

namespace mpitrace::analyzer {
namespace {

/// "0,4-7"
std::vector<Rank> parse_ranks(const std::string& text) {
    RankSet ranks;
    const auto* end = text.data() + text.size();
    for (const auto* at = text.data(); !text.empty();) {
        std::pair<Rank, Rank> range;
        auto read = std::from_chars(at, end, range.first);
        range.second = range.first;
        if (read.ec == std::errc{} && read.ptr != end && *read.ptr == '-')
            read = std::from_chars(read.ptr + 1, end, range.second);
        if (read.ec != std::errc{} || range.second < range.first || range.second >= limit::ranks ||
            (read.ptr != end && *read.ptr != ','))
            throw std::runtime_error("--ranks: '" + text + "' is not a list of ranks such as 0,4-7");
        ranks.add_range(range.first, range.second);
        if (read.ptr == end) break;
        at = read.ptr + 1;
    }
    return ranks.list();
}

}  // namespace

Options ScopeOptions::options() {
    return {
        {"--ranks", &ranks_, "LIST", "Only these ranks, such as 0-3,8"},
        {"--from", &from_, "SECONDS", "Only from this long after the job's start"},
        {"--to", &to_, "SECONDS", "Only up to this long after the job's start"},
    };
}

Scope ScopeOptions::scope() const {
    if (to_ && *to_ <= from_) throw std::runtime_error("--to must be later than --from");
    return {parse_ranks(ranks_), from_, to_};
}

}  // namespace mpitrace::analyzer
