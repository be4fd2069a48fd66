// The pieces of the page's data. page/shapes.d.ts has their shapes.
#pragma once

#include <map>

#include "profile/profile.hpp"
#include "report/source_lines.hpp"
#include "text/json.hpp"

namespace mpitrace::analyzer {

/// Printable, and cut if it is very long.
std::string page_text(std::string_view text, std::size_t longest = 400);
Json page_lines(const std::vector<std::string>& lines, std::size_t most);
/// Without a "<", so that no name can end the script element.
std::string page_json(const Json& json);

/// Numbers the call sites that the page names. Once they fill their room, new ones lose their detail.
class PageSites {
public:
    std::size_t index(const CallStack& site, Family family);
    std::size_t index(std::string_view call, std::string_view place, Family family);
    [[nodiscard]] const Json& json() const { return sites_; }

private:
    Json sites_ = Json::array();
    std::map<std::pair<std::string, std::string>, std::size_t> indices_;
    std::size_t bytes_ = 0;
};

/// The source lines around a frame, which may be null.
Json page_excerpt(const Frame* place, SourceLines& sources, std::uint32_t around);

/// Adds the keys causes, path, figures, headlines, matrix, sizes and tables, in about a `share`th of the room
/// for them.
void add_profile(Json& job, const Clock& clock, Profile profile, PageSites& sites, std::size_t share);

/// Base 64 of numbers with seven bits in each byte: half the size of JSON's digits.
class PackedNumbers {
public:
    template <class... Numbers>
    void add(Numbers... numbers) {
        (add_one(numbers), ...);
    }
    [[nodiscard]] std::string text() const;

private:
    void add_one(std::uint64_t number);

    std::vector<std::uint8_t> bytes_;
};

}  // namespace mpitrace::analyzer
