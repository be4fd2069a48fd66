#include "profile/places.hpp"

#include <algorithm>

namespace mpitrace::analyzer {
namespace {

using Role = CallPlace::Role;

/// Other tools also record Fortran's names, such as mpi_wait_.
Role role_of(std::string name) {
    for (auto& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    name.erase(0, name.find('_') + 1);
    name.erase(name.find_last_not_of('_') + 1);
    if (name.ends_with("_c")) name.resize(name.size() - 2);

    if (name == "init" || name == "init_thread" || name == "session_init") return Role::starts_mpi;
    if (name == "finalize") return Role::ends_mpi;
    if (name == "session_finalize") return Role::ends_session;
    if (name.starts_with("wait")) return Role::waits;
    if (name == "probe" || name == "mprobe") return Role::probes;
    if (name == "psend_init" || name == "precv_init") return Role::makes_partitioned;
    if (name.ends_with("_init")) return Role::makes_persistent;
    if (name == "bsend" || name == "ibsend") return Role::buffers;
    if (name.find("neighbor_") != std::string::npos || name == "comm_create_group") return Role::involves_few;
    return Role::plain;
}

}  // namespace

CallSite Places::site_of(RegionId region, CallingContextId context, Family family) {
    const auto whole = family < Family::region ? sites_.find(context) : nullptr;
    if (!whole) return stacks_.intern(std::string(definitions_.name_of(region)), {});
    // A callback is told by its function, whichever MPI call ran it.
    const auto kept = family == Family::callback
                          ? 1
                          : whole->blamed + std::min<std::uint64_t>(depth_, whole->frames.size());
    auto frames = whole->frames;
    frames.resize(std::min<std::size_t>(kept, frames.size()));
    return stacks_.intern(whole->call, std::move(frames));
}

const CallPlace& Places::at(RegionId region, CallingContextId context) {
    const std::lock_guard lock(mutex_);
    auto*& known = by_context_[index_of(region) << 32U | index_of(context)];
    if (known != nullptr) return *known;
    const auto* definition = definitions_.regions.find(region);
    const auto family = definition != nullptr ? definition->family : Family::region;
    const auto site = site_of(region, context, family);
    auto*& place = by_site_.at(index_of(family))[site.get()];
    if (place == nullptr) {
        const auto role = family <= Family::other ? role_of(site->call) : Role::plain;
        place = &places_.emplace_back(
            CallPlace{static_cast<std::uint32_t>(places_.size()), site, family, role, region, context});
    }
    return *(known = place);
}

}  // namespace mpitrace::analyzer
