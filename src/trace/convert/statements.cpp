#include "trace/convert/statements.hpp"

#include <algorithm>
#include <filesystem>

#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::trace {
namespace {

/// Without their comments.
std::vector<std::string_view> code_lines(std::string_view text, std::string_view comment) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const auto line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        lines.push_back(line.substr(0, line.find(comment)));
    }
    return lines;
}

bool is_word_letter(char letter) {
    return (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z') ||
           letter == '_';
}

bool has_word(std::string_view line, std::string_view word, bool any_case) {
    const auto same = [&](char a, char b) { return a == b || (any_case && (a | ' ') == (b | ' ')); };
    for (const auto* next = line.begin(); next != line.end();) {
        const auto* end = std::find_if_not(next, line.end(), is_word_letter);
        if (std::equal(next, end, word.begin(), word.end(), same)) return true;
        next = std::find_if(end, line.end(), is_word_letter);
    }
    return false;
}

}  // namespace

// Compilers give a call its first line or its last. The others are found by the brackets that stay open.
bool statement_names(const SourceFrame& place, std::string_view word, bool fortran) {
    constexpr std::uint64_t largest_source = 1U << 26U;
    constexpr std::size_t most_lines = 16;
    std::error_code ignored;
    if (word.empty() || place.line == 0 || !std::filesystem::is_regular_file(place.file, ignored))
        return false;
    std::string text;
    try {
        text = read_file(place.file, largest_source);
    } catch (const Error&) {
        return false;
    }
    const auto lines = code_lines(text, fortran ? "!" : "//");
    std::ptrdiff_t open = 0;
    for (std::size_t row = place.line - 1, read = 0; row < lines.size() && read < most_lines; ++read) {
        if (has_word(lines[row], word, fortran)) return true;
        open += std::ranges::count(lines[row], '(') - std::ranges::count(lines[row], ')');
        if (open == 0) break;
        open > 0 ? ++row : --row;
    }
    return false;
}

}  // namespace mpitrace::trace
