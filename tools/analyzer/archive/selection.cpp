#include "archive/selection.hpp"

#include <fmt/core.h>

#include <numeric>

#include "text/numbers.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {

Selection::Selection(const Archive& archive, const Scope& scope) : ranks(scope.ranks) {
    const auto& name = archive.description().name;
    if (ranks.empty()) {
        ranks.resize(archive.ranks());
        std::iota(ranks.begin(), ranks.end(), 0);
    } else if (ranks.back() >= archive.ranks()) {
        throw trace::Error(
            name, fmt::format("has no rank {}: it has {}", ranks.back(), counted(archive.ranks(), "rank")));
    }
    const auto& clock = archive.definitions().clock;
    const auto length = clock.seconds(clock.length);
    if (scope.from > length)
        throw trace::Error(name, fmt::format("ends after {:.6f} s, before the window starts", length));
    const auto ticks = [&](double seconds) {
        const auto exact = std::min(seconds, length) * static_cast<double>(clock.ticks_per_second);
        return clock.start + std::min(static_cast<Ticks>(exact), clock.length);
    };
    from = ticks(scope.from);
    to = std::max(from, scope.to ? ticks(*scope.to) : clock.start + clock.length);
}

std::uint64_t nanoseconds_at(const Clock& clock, Ticks time) {
    const auto ticks = static_cast<long double>(time - std::min(time, clock.start));
    return static_cast<std::uint64_t>(std::min(ticks * 1e9L / clock.ticks_per_second, 9e18L));
}

}  // namespace mpitrace::analyzer
