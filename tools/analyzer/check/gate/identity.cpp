#include "check/gate/identity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "trace/checksums.hpp"

namespace mpitrace::analyzer {
namespace {

/// Which functions count as wrappers has no bearing on it.
std::string description_of(const Finding& finding) {
    auto text = std::string(finding.rule->name) + '\0' + finding.site->call;
    const auto& frames = finding.site->frames;
    for (auto i = finding.site->innermost; i < frames.size(); ++i) {
        // The frames of libraries and runtimes change with the machine.
        if (i != finding.site->innermost && !frames[i].users()) continue;
        const auto place = place_of(&frames[i]);
        text += '\0' + place.file + '\0' + place.module + '\0' + place.function;
    }
    return text;
}

}  // namespace

Place place_of(const Frame* frame) {
    if (frame == nullptr) return {};
    Place place{frame->file, {}, unqualified_name(frame->function)};
    if (place.file.starts_with('/')) place.file.replace(0, place.file.rfind('/') + 1, elsewhere);
    if (place.file.empty()) {
        const auto suffix = frame->module.find(".so.");
        place.module = frame->module.substr(0, suffix == std::string::npos ? suffix : suffix + 3);
    }
    return place;
}

void add_fingerprints(std::vector<Finding>& findings) {
    std::map<std::string, std::vector<Finding*>> alike;
    for (auto& finding : findings) alike[description_of(finding)].push_back(&finding);
    for (auto& [description, group] : alike) {
        // Those that differ only in their lines are told apart by their order in the source.
        std::ranges::sort(
            group, [](const Finding* a, const Finding* b) { return comes_before(*a->site, *b->site); });
        for (std::size_t i = 0; i < group.size(); ++i) {
            group[i]->fingerprint = fmt::format("{:016x}:{}", trace::hash_bytes(description), i + 1);
        }
    }
}

}  // namespace mpitrace::analyzer
