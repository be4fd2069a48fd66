#include "text/json.hpp"

#include <utility>

namespace mpitrace::analyzer {

std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

void JsonStream::begin_object(const Json& members) {
    const auto text = json_text(members);
    out_ << separator_ << std::string_view(text).substr(0, text.size() - 1);
    closers_ += '}';
}

void JsonStream::begin_array(std::string_view key) {
    out_ << ",\n" << json_text(key) << ":[";
    closers_ += ']';
    separator_ = "\n";
}

void JsonStream::add(const Json& element) { out_ << std::exchange(separator_, ",\n") << json_text(element); }

void JsonStream::end() {
    out_ << closers_.back() << (closers_.size() == 1 ? "\n" : "");
    closers_.pop_back();
    separator_ = ",\n";
}

}  // namespace mpitrace::analyzer
