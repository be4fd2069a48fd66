#include "profile/places.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

Region Places::function_of(replay::CallId call) const {
    const auto* found = definitions_.regions.find(call.region);
    return found != nullptr ? *found : Region();
}

const CallSite& Places::site_of(replay::CallId call) {
    auto& site = known_[call.key()];
    if (site) return site;
    const auto function = function_of(call);
    const auto whole = function.family < Family::region ? sites_.find(call.context) : nullptr;
    if (!whole) return site = stacks_.intern(std::string(function.name), {});
    // A callback is told by its function, whichever MPI call ran it.
    const auto kept = function.family == Family::callback
                          ? 1
                          : whole->blamed + std::min<std::uint64_t>(depth_, whole->frames.size());
    auto frames = whole->frames;
    frames.resize(std::min<std::size_t>(kept, frames.size()));
    return site = stacks_.intern(whole->call, std::move(frames));
}

}  // namespace mpitrace::analyzer
