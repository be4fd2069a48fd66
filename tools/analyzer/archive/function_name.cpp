#include "archive/function_name.hpp"

#include <algorithm>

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

}  // namespace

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

}  // namespace mpitrace::analyzer
