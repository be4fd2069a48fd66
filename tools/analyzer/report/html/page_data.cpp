#include "report/html/page_data.hpp"

#include <fmt/core.h>

#include "archive/call_stack.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {

std::string page_text(std::string_view text, std::size_t longest) {
    auto result = printable(text);
    if (result.size() <= longest) return result;
    while (continues_character(result[longest])) --longest;
    return result.substr(0, longest) + "...";
}

Json page_lines(const std::vector<std::string>& lines, std::size_t most) {
    auto json = Json::array();
    for (std::size_t i = 0; i < std::min(most, lines.size()); ++i) json.push_back(page_text(lines[i], 800));
    if (lines.size() > most) json.push_back(fmt::format("and {} more", lines.size() - most));
    return json;
}

std::string page_json(const Json& json) { return escaped(json_text(json), {{'<', "\\u003c"}}); }

Json page_excerpt(const Frame* place, SourceLines& sources, std::uint32_t around) {
    auto lines = Json::array();
    if (place == nullptr || !sources.line(*place, place->line)) return lines;
    for (auto number = place->line - std::min(place->line, around); number <= place->line + around;
         ++number) {
        if (const auto text = sources.line(*place, number))
            lines.push_back(
                {{"number", number}, {"text", page_text(*text)}, {"blamed", number == place->line}});
    }
    return lines;
}

std::size_t PageSites::index(const CallStack& site, Family family) {
    return index(site.call, place_text(site), family);
}

std::size_t PageSites::index(std::string_view call, std::string_view place, Family family) {
    constexpr std::size_t room_for_places = 900'000;
    constexpr std::size_t room_for_names = 1'000'000;
    std::pair key(page_text(call), page_text(place, 800));
    if (bytes_ > room_for_places && !indices_.contains(key)) key.second = "(too many sites to name)";
    if (bytes_ > room_for_names && !indices_.contains(key)) key.first = family_names.at(index_of(family));
    const auto [entry, fresh] = indices_.try_emplace(key, sites_.size());
    if (fresh) {
        sites_.push_back(
            {{"call", key.first}, {"place", key.second}, {"family", family_names.at(index_of(family))}});
        bytes_ += page_json(sites_.back()).size();
    } else if (family != Family::other) {
        // Findings and tables name a site without knowing its family.
        sites_[entry->second]["family"] = family_names.at(index_of(family));
    }
    return entry->second;
}

void PackedNumbers::add_one(std::uint64_t number) {
    for (; number > 0x7f; number >>= 7U) bytes_.push_back(static_cast<std::uint8_t>(number | 0x80U));
    bytes_.push_back(static_cast<std::uint8_t>(number));
}

std::string PackedNumbers::text() const {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    std::uint32_t bits = 0;
    unsigned held = 0;
    for (const auto byte : bytes_) {
        bits = bits << 8U | byte;
        for (held += 8; held >= 6; held -= 6) text += digits[bits >> (held - 6) & 63U];
    }
    if (held > 0) text += digits[bits << (6 - held) & 63U];
    return text;
}

}  // namespace mpitrace::analyzer
