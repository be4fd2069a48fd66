#include "check/candidates.hpp"

#include <span>
#include <unordered_set>

namespace mpitrace::analyzer {

void Candidates::add(const Candidates& other) {
    prefixes_.insert(prefixes_.end(), other.prefixes_.begin(), other.prefixes_.end());
}

Candidates::Listing Candidates::beside(const CallSite& own) const {
    constexpr std::size_t most = 32;
    Listing listing;
    std::unordered_set<const CallStack*> seen = {own.get()};
    for (const auto& [list, length] : prefixes_) {
        for (const auto& site : std::span(*list).first(length)) {
            if (!seen.insert(site.get()).second) continue;
            listing.has_more = listing.sites.size() == most;
            if (listing.has_more) return listing;
            listing.sites.push_back(site);
        }
    }
    return listing;
}

}  // namespace mpitrace::analyzer
