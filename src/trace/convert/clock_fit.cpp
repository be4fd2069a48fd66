#include "trace/convert/clock_fit.hpp"

#include <cmath>

namespace mpitrace::trace {
namespace {

double difference(std::uint64_t a, std::uint64_t b) {
    return static_cast<double>(static_cast<std::int64_t>(a - b));
}

/// Readings from a damaged journal can give any number.
std::int64_t nearest(double value) { return std::llround(std::clamp(value, -0x1p62, 0x1p62)); }

}  // namespace

double ClockFit::Domain::ticks_per_ns() const {
    if (source == ClockSource::monotonic || last.steady_ns <= first.steady_ns || last.ticks <= first.ticks)
        return 1;
    return std::clamp(difference(last.ticks, first.ticks) / difference(last.steady_ns, first.steady_ns), 1e-3,
                      1e3);
}

void ClockFit::add(const Ledger& receipt) {
    const auto& header = receipt.header;
    const auto [entry, added] = domains_.try_emplace(header.clock);
    auto& domain = entry->second;
    if (reference_ == nullptr) reference_ = &domain;
    if (added) {
        domain.number = static_cast<std::uint32_t>(domains_.size() - 1);
        domain.origin = header.first.ticks;
    }
    // Both readings come from one rank: processes can share a counter and differ in their other clocks.
    if (added || header.last.ticks - header.first.ticks > domain.last.ticks - domain.first.ticks) {
        domain.source = header.clock_source;
        domain.first = header.first;
        domain.last = header.last;
    }
    domain.begin = std::min(domain.begin, receipt.conversion->begin);
    domain.end = std::max(domain.end, receipt.conversion->end);
    for (const auto* meeting : receipt.meetings) {
        sightings_.push_back({meeting->id, domain.number,
                              meeting->before != 0 ? difference(meeting->before, domain.origin) : -never,
                              meeting->after != 0 ? difference(meeting->after, domain.origin) : never});
    }
}

void ClockFit::fit() {
    auto sightings = std::move(sightings_);
    if (domains_.size() < 2) return;
    std::vector<Domain*> numbered(domains_.size());
    for (auto& [clock, domain] : domains_) numbered[domain.number] = &domain;
    for (auto& sighting : sightings) {
        sighting.before = nominal_ns(*numbered[sighting.clock], sighting.before);
        sighting.after = nominal_ns(*numbered[sighting.clock], sighting.after);
    }
    const auto corrections = align_clocks(static_cast<std::uint32_t>(numbered.size()), std::move(sightings));
    for (auto* domain : numbered) domain->correction = corrections[domain->number];
}

double ClockFit::nominal_ns(const Domain& domain, double since_origin) const {
    return difference(domain.first.real_ns, reference_->first.real_ns) +
           (since_origin + difference(domain.origin, domain.first.ticks)) / domain.ticks_per_ns();
}

std::uint64_t ClockFit::ticks_per_second() const {
    return static_cast<std::uint64_t>(nearest(reference_->ticks_per_ns() * 1e9));
}

std::int64_t ClockFit::offset(std::uint64_t clock, std::uint64_t ticks) const {
    const auto& domain = domains_.at(clock);
    if (&domain == reference_) return 0;
    const double nominal = nominal_ns(domain, difference(ticks, domain.origin));
    const double ns = nominal + domain.correction.at(nominal);
    const auto common =
        reference_->first.ticks + static_cast<std::uint64_t>(nearest(ns * reference_->ticks_per_ns()));
    return static_cast<std::int64_t>(common - ticks);
}

std::pair<std::uint64_t, std::uint64_t> ClockFit::extent() const {
    std::uint64_t begin = UINT64_MAX;
    std::uint64_t end = 0;
    for (const auto& [clock, domain] : domains_) {
        begin = std::min(begin, domain.begin + static_cast<std::uint64_t>(offset(clock, domain.begin)));
        end = std::max(end, domain.end + static_cast<std::uint64_t>(offset(clock, domain.end)));
    }
    return {begin, end};
}

std::uint64_t ClockFit::real_time(std::uint64_t ticks) const {
    const double ns = difference(ticks, reference_->first.ticks) / reference_->ticks_per_ns();
    return reference_->first.real_ns + static_cast<std::uint64_t>(nearest(ns));
}

}  // namespace mpitrace::trace
