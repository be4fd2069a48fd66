// All JSON is written here. It is ASCII, so that no name acts on a terminal; invalid UTF-8 becomes U+FFFD.
#pragma once

#include <fmt/format.h>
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

/// An object that is written straight into text, for the millions of which a Json each would take most of the
/// time. Its keys need no escapes.
class JsonRecord {
public:
    JsonRecord& add(std::string_view key, std::string_view text);
    JsonRecord& add(std::string_view key, const JsonRecord& object) {
        return put(key, "{{{}}}", object.members_);
    }
    JsonRecord& add(std::string_view key, std::integral auto value) { return put(key, "{}", value); }
    /// With three decimals, which a double would not keep.
    JsonRecord& add_thousandths(std::string_view key, std::uint64_t value) {
        return put(key, "{}.{:03}", value / 1000, value % 1000);
    }

private:
    friend class JsonStream;

    std::string& begin_member(std::string_view key);
    template <class... Parts>
    JsonRecord& put(std::string_view key, fmt::format_string<Parts...> form, Parts&&... parts) {
        fmt::format_to(std::back_inserter(begin_member(key)), form, std::forward<Parts>(parts)...);
        return *this;
    }

    std::string members_;
};

/// Writes a document that may be too large to hold, with each element of its arrays on a line of its own.
class JsonStream {
public:
    /// Whether an array's line break goes before its key, or before its closing bracket.
    enum class Break : std::uint8_t { before_key, before_end };

    explicit JsonStream(std::ostream& out, Break where = Break::before_key) : out_(out), break_(where) {}

    /// The document, or an element of the open array. `members` must not be empty; arrays follow them.
    void begin_object(const Json& members);
    /// A member of the open object.
    void begin_array(std::string_view key);
    void add(const Json& element);
    void add(const JsonRecord& element);
    /// Ends what was begun last.
    void end();

private:
    std::ostream& out_;
    Break break_;
    std::string closers_;
    const char* separator_ = "";
};

}  // namespace mpitrace::analyzer
