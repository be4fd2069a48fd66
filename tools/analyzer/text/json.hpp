// All JSON is written here. It is ASCII, so that no name acts on a terminal; invalid UTF-8 becomes U+FFFD.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

namespace mpitrace::analyzer {

using Json = nlohmann::ordered_json;

/// On one line, unless there is an `indent`.
std::string json_text(const Json& json, int indent = -1);
inline void print_json(const Json& json, std::ostream& out) { out << json_text(json, 2) << '\n'; }

inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

template <class Items, class Convert>
Json list_of(const Items& items, const Convert& convert) {
    auto list = Json::array();
    for (const auto& item : items) list.push_back(convert(item));
    return list;
}

/// Writes a document that may be too large to hold, with each element of its arrays on a line of its own.
class JsonStream {
public:
    explicit JsonStream(std::ostream& out) : out_(out) {}

    /// The document, or an element of the open array. `members` must not be empty; arrays follow them.
    void begin_object(const Json& members);
    /// A member of the open object.
    void begin_array(std::string_view key);
    void add(const Json& element);
    /// Ends what was begun last.
    void end();

private:
    std::ostream& out_;
    std::string closers_;
    const char* separator_ = "";
};

}  // namespace mpitrace::analyzer
