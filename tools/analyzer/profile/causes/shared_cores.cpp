#include "profile/causes/shared_cores.hpp"

#include <fmt/core.h>

#include <bitset>
#include <charconv>
#include <map>

#include "text/numbers.hpp"

namespace mpitrace::analyzer {
namespace {

/// Linux allows no more.
using Cores = std::bitset<8192>;

/// Reads "0-3,8". Empty for anything else.
Cores cores_in(std::string_view list) {
    Cores cores;
    std::optional<std::size_t> first;
    for (const char *at = list.data(), *end = at + list.size(); at < end; ++at) {
        std::size_t last = 0;
        const auto [next, error] = std::from_chars(at, end, last);
        if (error != std::errc() || last >= cores.size()) return {};
        for (auto core = first.value_or(last); core <= last; ++core) cores.set(core);
        if ((at = next) == end) break;
        first = *at == '-' ? std::optional(last) : std::nullopt;
    }
    return cores;
}

/// Ranks of one host that can run only on some cores, and outnumber them.
struct Crowd {
    std::string_view host;
    std::string_view list;
    std::size_t cores = 0;
    RankSet ranks{};
};

std::vector<Crowd> crowds_of(const Definitions& definitions) {
    std::map<std::string_view, std::map<std::string_view, RankSet>> hosts;
    for (Rank rank = 0; rank < definitions.ranks.size(); ++rank)
        hosts[definitions.ranks[rank].host][definitions.ranks[rank].cores].add(rank);
    std::vector<Crowd> crowds;
    for (const auto& [host, by_list] : hosts) {
        std::vector<std::pair<Cores, const RankSet*>> bindings;
        for (const auto& [list, ranks] : by_list) bindings.emplace_back(cores_in(list), &ranks);
        for (const auto& entry : by_list) {
            const auto cores = cores_in(entry.first);
            Crowd crowd{host, entry.first, cores.count()};
            for (const auto& [allowed, ranks] : bindings) {
                if (allowed.any() && (allowed | cores) == cores) crowd.ranks.add(*ranks);
            }
            if (crowd.ranks.size() > crowd.cores) crowds.push_back(std::move(crowd));
        }
    }
    return crowds;
}

// The kernel does not say when a rank was preempted, and one that waits loses nothing by lending its core. So
// of a rank on the critical path, only that counts which does not fit in its time in MPI, or fits in the
// path's.
double time_lost(const RankSet& crowded, const Profile& profile) {
    auto path = profile.critical_path;
    double length = 0;
    double useful = 0;
    if (path.empty()) {
        const auto& busiest = *std::ranges::max_element(profile.ranks, {}, &RankProfile::useful);
        path = {{busiest.rank, busiest.run}};
        useful = busiest.useful();
    }
    for (const auto& share : path) length += share.seconds;
    for (const auto& stretch : profile.stretches) useful += stretch.critical;

    const auto ranks = crowded.list();
    double lost = 0;
    for (const auto& share : path) {
        const auto rank = std::ranges::lower_bound(profile.ranks, share.rank, {}, &RankProfile::rank);
        if (rank == profile.ranks.end() || rank->rank != share.rank ||
            !std::ranges::binary_search(ranks, share.rank))
            continue;
        const auto certain = std::max(rank->preempted - rank->mpi, 0.0);
        lost += share.seconds * std::min(rank->preempted, certain + std::max(length - useful, 0.0));
    }
    return length > 0 ? std::min(lost / length, profile.run_time) : 0;
}

}  // namespace

void add_shared_cores(const Definitions& definitions, const CallSite& costliest, Profile& profile) {
    const auto crowds = crowds_of(definitions);
    if (crowds.empty() || profile.ranks.empty()) return;
    RankSet crowded;
    for (const auto& crowd : crowds) crowded.add(crowd.ranks);
    std::uint64_t preemptions = 0;
    for (const auto rank : crowded.list()) preemptions += definitions.ranks[rank].preemptions;
    const auto& worst = *std::ranges::max_element(crowds, {}, [](const Crowd& crowd) {
        return static_cast<double>(crowd.ranks.size()) / static_cast<double>(crowd.cores);
    });
    const auto more = crowded.size() - worst.ranks.size();
    const auto lost = time_lost(crowded, profile);
    profile.hindrances.push_back(
        {.kind = HindranceKind::shared_core,
         .rank = worst.ranks.ranges().front().first,
         .site = costliest,
         .count = preemptions,
         .gain = lost,
         .text =
             fmt::format("R{} share {} {}{}{}{}: they were switched out {}, and the job stood in line for a "
                         "core for about {} of its {}",
                         worst.ranks.text().substr(1), worst.cores == 1 ? "core" : "the cores", worst.list,
                         worst.host.empty() ? "" : " of host ", worst.host,
                         more > 0 ? ", and it is alike for " + counted(more, "more rank") : "",
                         counted(preemptions, "time"), seconds_text(lost), seconds_text(profile.run_time)),
         .fix = "a rank that waits in MPI keeps the core from the one that it waits for: start no more ranks "
                "than there are cores, and check the binding (mpirun --bind-to core, OMP_PROC_BIND, "
                "sched_setaffinity)"});
}

}  // namespace mpitrace::analyzer
