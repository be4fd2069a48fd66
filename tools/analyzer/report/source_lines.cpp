#include "report/source_lines.hpp"

#include <sstream>

#include "text/terminal.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr std::uint64_t largest_file = std::uint64_t{16} << 20U;
constexpr std::size_t longest_line = 200;

std::string tidy(std::string_view line) {
    constexpr std::size_t tab = 8;
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    std::string result;
    for (const char c : line) {
        if (result.size() >= longest_line + (continues_character(c) ? 3 : 0)) return result + "...";
        result.append(c == '\t' ? tab - result.size() % tab : 1, c == '\t' ? ' ' : c);
    }
    return result;
}

std::vector<std::string> read_lines(const std::string& path) {
    std::istringstream text;
    try {
        constexpr std::string_view mark = "\xef\xbb\xbf";
        const auto content = trace::read_file(path, largest_file);
        text.str(content.substr(content.starts_with(mark) ? mark.size() : 0));
    } catch (const trace::Error&) {
        return {};
    }
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(tidy(line));
    return lines;
}

}  // namespace

std::optional<std::string> SourceLines::line(const Frame& frame, std::uint32_t number) {
    if (frame.path.empty()) return std::nullopt;
    const auto [file, fresh] = files_.try_emplace(frame.path);
    auto& lines = file->second;
    if (fresh) lines = read_lines(frame.path);
    // The checkout may have moved, or be on another machine.
    if (fresh && lines.empty()) lines = read_lines(frame.file);
    if (number == 0 || number > lines.size()) return std::nullopt;
    return lines[number - 1];
}

}  // namespace mpitrace::analyzer
