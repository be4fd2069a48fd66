#include "check/gate/identity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "trace/checksums.hpp"

namespace mpitrace::analyzer {
namespace {

/// The length of "operator<<" or "operator()" at the start of `text`, whose brackets do not nest; else 0.
std::size_t operator_length(std::string_view text) {
    constexpr std::string_view word = "operator";
    if (!text.starts_with(word)) return 0;
    const auto sign = text.substr(word.size());
    if (sign.starts_with("()") || sign.starts_with("[]")) return word.size() + 2;
    if (sign.starts_with(' ')) return word.size() + 1;
    return word.size() + std::min(sign.find_first_not_of("<>=!+-*/%&|^~,"), sign.size());
}

std::string description_of(const Finding& finding) {
    auto text = std::string(finding.rule->name) + '\0' + finding.site->call;
    const auto& frames = finding.site->frames;
    for (auto i = finding.site->blamed; i < frames.size(); ++i) {
        // The frames of libraries and runtimes change with the machine.
        if (i != finding.site->blamed && frames[i].ownership >= Ownership::dependency) continue;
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
        const auto version = frame->module.find(".so.");
        place.module = frame->module.substr(0, version == std::string::npos ? version : version + 3);
    }
    return place;
}

std::string plain_name(std::string_view function) {
    std::string name;
    std::size_t depth = 0;
    for (auto rest = function; !rest.empty();) {
        const bool starts_word = name.empty() || name.back() == ':' || depth > 0;
        if (const auto length = starts_word ? operator_length(rest) : 0) {
            if (depth == 0) name += rest.substr(0, length);
            rest.remove_prefix(length);
            continue;
        }
        const char c = rest.front();
        rest.remove_prefix(1);
        if (c == '(' || c == '<' || c == '[' || c == '{') {
            ++depth;
        } else if (c == ')' || c == '>' || c == ']' || c == '}') {
            depth -= std::min<std::size_t>(depth, 1);
            // Qualifiers follow the parameters.
            if (c == ')' && depth == 0 && rest.starts_with(' ')) {
                rest.remove_prefix(std::min(rest.find("::"), rest.size()));
            }
        } else if (depth == 0 && c == ' ') {
            if (!rest.starts_with('<')) name.clear();  // That was the return type.
        } else if (depth == 0 && (c != ':' || !(name.empty() || name.ends_with("::")))) {
            name += c;
        }
    }
    // Python has names such as "<module>".
    return name.empty() ? std::string(function) : name;
}

std::string unqualified_name(std::string_view function) {
    const auto name = plain_name(function);
    const auto scope = name.rfind("::");
    return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::vector<const CallStack*> possible_sites(const Finding& finding) {
    std::vector sites = {finding.site.get()};
    for (const auto& candidate : finding.candidates) sites.push_back(candidate.get());
    return sites;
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
