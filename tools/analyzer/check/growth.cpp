#include "check/growth.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpitrace::analyzer {
namespace {

bool piles_up(const SiteCounts& site, std::uint64_t progress) {
    // Fewer handles, or fewer steps, do not make a trend.
    constexpr std::uint64_t least_peak = 20;
    constexpr std::uint64_t least_span = 10;
    if (site.peak.live < least_peak || site.growth.empty()) return false;
    const auto first = site.growth.front().progress;
    const auto last = site.peak.progress;
    if (last < first + least_span) return false;
    const auto span = last - first;

    const auto run = std::max(last, progress);
    if (2 * span < run || 4 * last < 3 * run) return false;

    // Levels are a quarter apart, so in steady growth no wait between two is more than a fifth of the span.
    auto previous = first;
    auto half_way = last;
    for (const auto& level : site.growth) {
        if (2 * (level.progress - std::min(previous, level.progress)) > span) return false;
        previous = level.progress;
        if (2 * level.live <= site.peak.live) half_way = level.progress;
    }
    return 2 * (last - std::min(previous, last)) <= span && 5 * (last - std::min(half_way, last)) >= span;
}

/// Open MPI and MPICH each duplicate a communicator for a window and for a file.
bool takes_communicator(const SiteUsage& site) {
    return site.kind == HandleKind::comm || site.kind == HandleKind::win || site.kind == HandleKind::file;
}

}  // namespace

std::vector<const SiteCounts*> piling_up(const std::vector<SiteCounts>& sites, std::uint64_t progress) {
    // Completing piled-up requests at the end is progress too, but no part of the run's steps.
    std::uint64_t cleaning_up = 0;
    for (const auto& site : sites) {
        if (site.kind != HandleKind::request) continue;
        cleaning_up = std::max(cleaning_up, site.peak.live - std::min(site.peak.live, site.open));
    }
    std::vector<const SiteCounts*> growing;
    for (const auto& site : sites) {
        if (piles_up(site, progress - std::min(progress, cleaning_up))) growing.push_back(&site);
    }
    return growing;
}

void add_ceilings(std::vector<SiteUsage>& sites, std::string_view mpi) {
    struct Limit {
        std::string_view version, name;
        std::uint64_t communicators;  ///< How often MPI_Comm_dup succeeds.
    };
    static constexpr std::array limits = {
        Limit{"Open MPI", "Open MPI", 65532}, Limit{"MPICH Version: 3.", "MPICH", 2045},
        Limit{"MPICH", "MPICH", 2046}, Limit{"MVAPICH Version", "MVAPICH", 2046},
        Limit{"Intel(R) MPI", "Intel MPI", 32766}};
    const auto* known =
        std::ranges::find_if(limits, [&](const Limit& limit) { return mpi.starts_with(limit.version); });
    if (known == limits.end()) return;
    const auto ceiling = known->communicators;
    std::uint64_t piled = 0;
    std::uint64_t kept = 0;
    std::string_view others;
    for (const auto& site : sites) {
        if (!takes_communicator(site)) continue;
        site.usage.trend == Trend::growing ? piled += site.usage.peak : kept += site.usage.open;
        if (site.kind != HandleKind::comm) others = ", windows and files";
    }
    for (auto& site : sites) {
        auto& usage = site.usage;
        const auto held = std::max(usage.peak, piled + kept);
        // A build of the MPI may allow more.
        if (!takes_communicator(site) || usage.peak < 2 || held > ceiling) continue;
        usage.ceiling = ceiling;
        usage.ceiling_text =
            fmt::format("{} refuses more than {} communicators{} on a rank; ", known->name, ceiling, others);
        usage.ceiling_text += held == ceiling ? "this run reached that"
                                              : fmt::format("this run was {} short of that", ceiling - held);
        if (usage.trend != Trend::growing || held == ceiling) continue;
        const auto factor = 1 + static_cast<double>(ceiling - held) / static_cast<double>(piled);
        usage.ceiling_text += fmt::format(", and one {:.1f} times as long would reach it", factor);
        if (piled > usage.peak)
            usage.ceiling_text += fmt::format(", as all call sites together piled up {}", piled);
    }
}

}  // namespace mpitrace::analyzer
