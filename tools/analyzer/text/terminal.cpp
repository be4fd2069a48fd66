#include "text/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace mpitrace::analyzer {
namespace {

bool is_harmless(char32_t c) {
    const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    const bool reorders_or_breaks = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    const bool no_character = (c >= 0xd800 && c <= 0xdfff) || c == 0xfffe || c == 0xffff || c > 0x10ffff;
    return !control && !reorders_or_breaks && !no_character;
}

/// The length of the first character if it is valid and harmless, else 0.
std::size_t harmless_length(std::string_view text) {
    const auto first = static_cast<unsigned char>(text.front());
    if (first < 0x80) return is_harmless(first) ? 1 : 0;
    if (first < 0xc0 || first >= 0xf8) return 0;
    const std::size_t length = 2U + (first >= 0xe0 ? 1U : 0U) + (first >= 0xf0 ? 1U : 0U);
    if (text.size() < length) return 0;
    char32_t c = first & (0x7fU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if (!continues_character(next)) return 0;
        c = c << 6U | (static_cast<unsigned char>(next) & 0x3fU);
    }
    constexpr std::array<char32_t, 5> least = {0, 0, 0x80, 0x800, 0x10000};
    return c >= least[length] && is_harmless(c) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        // GitHub's runner obeys a line of its log that starts with "::", or has "##[" anywhere.
        const bool command = text.starts_with("##[") ||
                             (text.starts_with("::") && result.find_first_not_of(' ') == std::string::npos);
        if (const auto length = command ? 0 : harmless_length(text)) {
            result += text.substr(0, length);
            text.remove_prefix(length);
        } else {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
            text.remove_prefix(1);
        }
    }
    return result;
}

std::string escaped(std::string_view text, std::initializer_list<std::pair<char, std::string_view>> forms) {
    std::string result;
    for (const char c : text) {
        const auto* form = std::ranges::find(forms, c, &std::pair<char, std::string_view>::first);
        form != forms.end() ? result += form->second : result += c;
    }
    return result;
}

void print_error(std::string_view message) {
    std::fputs(("mpitrace: " + printable(message) + "\n").c_str(), stderr);
}

bool wants_colour(int descriptor) {
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string Painter::operator()(Style style, std::string_view text) const {
    constexpr std::array<std::string_view, 7> codes = {"", "1", "2", "1;31", "1;35", "1;36", "1;32"};
    if (!colour_ || style == Style::plain) return printable(text);
    return fmt::format("\033[{}m{}\033[0m", codes.at(static_cast<std::size_t>(style)), printable(text));
}

}  // namespace mpitrace::analyzer
