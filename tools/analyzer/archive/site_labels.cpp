#include "archive/site_labels.hpp"

#include <map>

namespace mpitrace::analyzer {
namespace {

std::string plain_label(const CallStack& site) {
    if (site.frames.empty()) return {};
    const auto& place = *site.place();
    // Without a line, the user's frame is often one address for a whole library's calls.
    auto text = place.file.empty() ? site.frames.front().text() : place.text();
    for (auto outer = site.blamed + 1; outer < site.telling_frames(); ++outer) {
        const auto& caller = site.frames[outer];
        text += " < " + (caller.file.empty() ? caller.text() : caller.position());
    }
    const bool through = site.blamed > 0 && !place.file.empty() && !place.python;
    return through ? text + ", through " + site.frames.front().text() : text;
}

}  // namespace

SiteLabels::SiteLabels(const std::set<const CallStack*>& sites) {
    std::map<std::pair<std::string, std::string>, std::vector<const CallStack*>> alike;
    for (const auto* site : sites) {
        if (site != nullptr) alike[{site->call, plain_label(*site)}].push_back(site);
    }
    for (const auto& group : alike) tell_apart(group.second, 0);
}

void SiteLabels::tell_apart(const std::vector<const CallStack*>& alike, std::size_t frame) {
    if (alike.size() < 2) return;
    std::map<std::string, std::vector<const CallStack*>> parts;
    for (const auto* site : alike)
        parts[frame < site->frames.size() ? site->frames[frame].text() : ""].push_back(site);
    for (const auto& [text, part] : parts) {
        if (text.empty()) continue;
        for (const auto* site : part) differences_[site] += parts.size() > 1 ? ", via " + text : "";
        tell_apart(part, frame + 1);
    }
}

std::string SiteLabels::place(const CallSite& site) const {
    if (!site) return {};
    const auto found = differences_.find(site.get());
    return plain_label(*site) + (found != differences_.end() ? found->second : "");
}

std::string SiteLabels::text(const CallSite& site) const {
    return site->frames.empty() ? site->call : site->call + " at " + place(site);
}

}  // namespace mpitrace::analyzer
