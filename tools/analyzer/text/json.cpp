#include "text/json.hpp"

#include <algorithm>
#include <utility>

namespace mpitrace::analyzer {

std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

std::string& JsonRecord::begin_member(std::string_view key) {
    return members_.append(members_.empty() ? "\"" : ",\"").append(key).append("\":");
}

JsonRecord& JsonRecord::add(std::string_view key, std::string_view text) {
    const auto is_plain = [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    auto& out = begin_member(key);
    std::ranges::all_of(text, is_plain) ? (out += '"').append(text) += '"' : out += json_text(text);
    return *this;
}

void JsonStream::begin_object(const Json& members) {
    const auto text = json_text(members);
    out_ << separator_ << std::string_view(text).substr(0, text.size() - 1);
    closers_ += '}';
}

void JsonStream::begin_array(std::string_view key) {
    out_ << (break_ == Break::before_key ? ",\n" : ",") << json_text(key) << ":[";
    closers_ += ']';
    separator_ = "\n";
}

void JsonStream::add(const Json& element) { out_ << std::exchange(separator_, ",\n") << json_text(element); }

void JsonStream::add(const JsonRecord& element) {
    out_ << std::exchange(separator_, ",\n") << '{' << element.members_ << '}';
}

void JsonStream::end() {
    if (break_ == Break::before_end && closers_.back() == ']') out_ << '\n';
    out_ << closers_.back() << (closers_.size() == 1 ? "\n" : "");
    closers_.pop_back();
    separator_ = ",\n";
}

}  // namespace mpitrace::analyzer
