// Each meeting bounds a clock's correction from below, from above, or both. One clock at a time, the
// correction becomes the line that keeps farthest from the bounds that the other clocks set. A round takes
// time in proportion to the sightings, however many clocks share a meeting.
#include "trace/convert/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace mpitrace::trace {
namespace {

/// Twice what NTP can correct.
constexpr double steepest_drift = 1e-3;
/// No message between hosts is faster, in nanoseconds.
constexpr double least_latency = 500;
constexpr int most_rounds = 16;

struct Bound {
    double time;
    double correction;
};

/// The room between the lower and the upper bounds for lines of one slope.
struct Corridor {
    double drift = 0;
    double floor = -never;
    double ceiling = never;
    bool widens_with_drift = false;

    [[nodiscard]] double width() const { return ceiling - floor; }
};

struct Bounds {
    std::vector<Bound> lower;
    std::vector<Bound> upper;

    [[nodiscard]] Corridor corridor(double drift) const {
        Corridor room{drift};
        double floor_time = 0;
        double ceiling_time = 0;
        for (const auto& [time, correction] : lower) {
            if (const double level = correction - drift * time; level > room.floor)
                std::tie(room.floor, floor_time) = std::pair(level, time);
        }
        for (const auto& [time, correction] : upper) {
            if (const double level = correction - drift * time; level < room.ceiling)
                std::tie(room.ceiling, ceiling_time) = std::pair(level, time);
        }
        room.widens_with_drift = floor_time > ceiling_time;
        return room;
    }

    /// The first corridor from `low` on that is no longer `too_low`.
    template <class Predicate>
    [[nodiscard]] Corridor bisect(double low, double high, Predicate too_low) const {
        for (int step = 0; step < 40; ++step) {
            const double middle = (low + high) / 2;
            (too_low(corridor(middle)) ? low : high) = middle;
        }
        return corridor(high);
    }

    /// The widest corridor, but one without drift unless the bounds clearly ask for some.
    [[nodiscard]] Corridor best_corridor(double needed_width) const {
        const auto level = corridor(0);
        const auto steepest = corridor(level.widens_with_drift ? steepest_drift : -steepest_drift);
        if (steepest.widens_with_drift == level.widens_with_drift) {
            // The bounds of the two sides lie at different times, and so set no limit to the drift.
            if (level.width() >= needed_width) return level;
            return bisect(0, steepest.drift, [&](const auto& room) { return room.width() < needed_width; });
        }
        const auto widest =
            bisect(-steepest_drift, steepest_drift, [](const auto& room) { return room.widens_with_drift; });
        return widest.width() - level.width() <= std::abs(widest.width()) / 4 ? level : widest;
    }
};

Bound centre_of(const std::vector<Bound>& bounds) {
    Bound sum{0, 0};
    for (const auto& bound : bounds) sum = {sum.time + bound.time, sum.correction + bound.correction};
    const auto count = static_cast<double>(bounds.size());
    return {sum.time / count, sum.correction / count};
}

/// What to do with a clock that is bounded on one side only, such as that of a host which only receives.
enum class OneSided : std::uint8_t {
    trust,    ///< Leave it alone, unless it breaks a bound.
    tighten,  ///< Make its fastest meeting as fast as any can be, which leaves most room to close a ring.
};

Correction fit(Bounds bounds, OneSided policy) {
    const bool below = !bounds.lower.empty();
    const bool above = !bounds.upper.empty();
    if (below && above) {
        const auto room = bounds.best_corridor(2 * least_latency);
        return {(room.floor + room.ceiling) / 2, room.drift};
    }
    if (!below && !above) return {};
    if (const auto room = bounds.corridor(0);
        policy == OneSided::trust && room.floor <= 0 && room.ceiling >= 0)
        return {};
    // With their centre as the other side, the widest corridor follows the line that is nearest to them all.
    if (below) bounds.upper.push_back(centre_of(bounds.lower));
    if (above) bounds.lower.push_back(centre_of(bounds.upper));
    const auto room = bounds.best_corridor(-never);
    return {below ? room.floor + least_latency : room.ceiling - least_latency, room.drift};
}

/// When a meeting can have taken place, by the clocks that have been asked.
struct Window {
    double before = -never;
    double after = never;

    void narrow(const Window& other) {
        before = std::max(before, other.before);
        after = std::min(after, other.after);
    }
};

Window window_of(const Sighting& sighting, const Correction& correction) {
    const auto corrected = [&](double time) { return std::isinf(time) ? time : time + correction.at(time); };
    return {corrected(sighting.before), corrected(sighting.after)};
}

/// Leaves one sighting for each clock of each meeting that has several, and numbers those meetings from 0.
/// Returns where each starts, and then the end.
std::vector<std::size_t> keep_shared_meetings(std::vector<Sighting>& all) {
    std::sort(all.begin(), all.end(), [](const Sighting& a, const Sighting& b) {
        return std::tie(a.meeting, a.clock) < std::tie(b.meeting, b.clock);
    });
    std::vector<std::size_t> starts = {0};
    std::size_t kept = 0;
    for (std::size_t next = 0; next < all.size();) {
        for (const auto id = all[next].meeting; next < all.size() && all[next].meeting == id; ++next) {
            const auto sighting = all[next];
            if (kept == starts.back() || all[kept - 1].clock != sighting.clock) all[kept++] = sighting;
            auto& merged = all[kept - 1];
            merged = {starts.size() - 1, sighting.clock, std::max(merged.before, sighting.before),
                      std::min(merged.after, sighting.after)};
        }
        if (kept - starts.back() < 2) {
            kept = starts.back();
        } else {
            starts.push_back(kept);
        }
    }
    all.resize(kept);
    return starts;
}

class Alignment {
public:
    Alignment(std::uint32_t clocks, std::vector<Sighting> sightings)
        : sightings_(std::move(sightings)), starts_(keep_shared_meetings(sightings_)), seen_by_(clocks) {
        for (std::size_t index = 0; index < sightings_.size(); ++index)
            seen_by_[sightings_[index].clock].push_back(index);
        find_order();
    }

    struct Result {
        std::vector<Correction> corrections;
        std::size_t broken = SIZE_MAX;  ///< Meetings that still end before they begin.
    };

    [[nodiscard]] Result solve(OneSided policy) const {
        std::vector<Correction> corrections(seen_by_.size());
        // For each sighting, what the clocks after it in the order say. In the first round that is nothing.
        std::vector<Window> later(sightings_.size());
        Result best;
        for (int round = 0; round < most_rounds; ++round) {
            place_clocks(corrections, later, policy);
            const auto broken = look_back(corrections, later);
            if (broken <= best.broken) best = {corrections, broken};
            // Only from the second round on has each clock been centred among all its partners.
            if (broken == 0 && round > 0) break;
        }
        return best;
    }

private:
    /// Breadth first, so that each clock has met an earlier one, unless it is the first of a separate group.
    void find_order() {
        std::vector<bool> ordered(seen_by_.size());
        std::vector<bool> visited(starts_.size());
        const auto add = [&](std::uint32_t clock) {
            if (!ordered[clock]) order_.push_back(clock);
            ordered[clock] = true;
        };
        std::uint32_t first = 0;
        for (std::size_t next = 0; next < seen_by_.size(); ++next) {
            while (next == order_.size()) add(first++);
            roots_.push_back(order_[next] + 1 == first);
            for (const auto index : seen_by_[order_[next]]) {
                const auto meeting = sightings_[index].meeting;
                if (visited[meeting]) continue;
                visited[meeting] = true;
                for (auto other = starts_[meeting]; other < starts_[meeting + 1]; ++other)
                    add(sightings_[other].clock);
            }
        }
    }

    void place_clocks(std::vector<Correction>& corrections, const std::vector<Window>& later,
                      OneSided policy) const {
        std::vector<Window> earlier(starts_.size());
        for (std::size_t place = 0; place < order_.size(); ++place) {
            const auto clock = order_[place];
            Bounds bounds;
            for (const auto index : seen_by_[clock]) {
                const auto& own = sightings_[index];
                auto others = earlier[own.meeting];
                others.narrow(later[index]);
                if (const double least = others.before - own.after; std::isfinite(least))
                    bounds.lower.push_back({own.after, least});
                if (const double most = others.after - own.before; std::isfinite(most))
                    bounds.upper.push_back({own.before, most});
            }
            if (!roots_[place]) corrections[clock] = fit(std::move(bounds), policy);
            for (const auto index : seen_by_[clock])
                earlier[sightings_[index].meeting].narrow(window_of(sightings_[index], corrections[clock]));
        }
    }

    /// Fills `later`, and returns the number of broken meetings.
    std::size_t look_back(const std::vector<Correction>& corrections, std::vector<Window>& later) const {
        std::vector<Window> windows(starts_.size());
        for (auto clock = order_.rbegin(); clock != order_.rend(); ++clock) {
            for (const auto index : seen_by_[*clock]) {
                auto& window = windows[sightings_[index].meeting];
                later[index] = window;
                window.narrow(window_of(sightings_[index], corrections[*clock]));
            }
        }
        return static_cast<std::size_t>(
            std::count_if(windows.begin(), windows.end(),
                          [](const Window& window) { return window.before > window.after; }));
    }

    std::vector<Sighting> sightings_;
    std::vector<std::size_t> starts_;
    std::vector<std::vector<std::size_t>> seen_by_;
    std::vector<std::uint32_t> order_;
    std::vector<bool> roots_;  ///< By place in the order: the first clock of a group, which stays as it is.
};

}  // namespace

std::vector<Correction> align_clocks(std::uint32_t clocks, std::vector<Sighting> sightings) {
    const Alignment alignment(clocks, std::move(sightings));
    auto trusting = alignment.solve(OneSided::trust);
    if (trusting.broken == 0) return std::move(trusting.corrections);
    auto tight = alignment.solve(OneSided::tighten);
    return std::move((tight.broken < trusting.broken ? tight : trusting).corrections);
}

}  // namespace mpitrace::trace
