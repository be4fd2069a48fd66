#include "report/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "profile/profile.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

using Unit = Column::Unit;

std::string bytes_text(std::uint64_t bytes) {
    constexpr std::array<std::string_view, 7> units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) return bytes == 0 ? "0" : fmt::format("{} B", bytes);
    auto scaled = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; scaled >= 1024; scaled /= 1024) ++unit;
    return fmt::format("{:.1f} {}", scaled, units.at(unit));
}

std::string number_text(const Cell& cell) {
    const auto* count = std::get_if<std::uint64_t>(&cell);
    return count != nullptr ? std::to_string(*count) : fmt::format("{}", std::get<double>(cell));
}

std::string text_of(const Cell& cell, Unit unit) {
    switch (unit) {
        case Unit::text: return printable(std::get<std::string>(cell));
        case Unit::site: return printable(position_text(std::get<CallSite>(cell)));
        case Unit::bytes: return bytes_text(std::get<std::uint64_t>(cell));
        case Unit::seconds: return seconds_text(std::get<double>(cell));
        case Unit::change:
            return (std::get<double>(cell) > 0 ? "+" : "") + seconds_text(std::get<double>(cell));
        case Unit::ratio: return fmt::format("{:.1f}%", 100 * std::get<double>(cell));
        default: return number_text(cell);
    }
}

std::size_t width_of(std::string_view text) {
    const auto starts_character = [](char byte) {
        return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80;
    };
    return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

/// A spreadsheet takes a field that starts with one of these for a formula, even in quotes or after spaces.
std::string csv_text(std::string_view text) {
    const auto shown = printable(text);
    const auto first = shown.find_first_not_of(' ');
    const bool formula =
        first != std::string::npos && std::string_view("=+-@").find(shown[first]) != std::string::npos;
    std::string field = formula ? "\"'" : "\"";
    for (const char letter : shown) field.append(letter == '"' ? 2 : 1, letter);
    return shown.empty() ? "" : field + '"';
}

const Frame& frame_of(const CallSite& site) {
    static const Frame none;
    return site && site->place() != nullptr ? *site->place() : none;
}

std::string frame_members(std::string_view prefix, const Frame& frame) {
    const auto or_null = [](const std::string& text) { return text.empty() ? "null" : json_text(text); };
    return fmt::format(R"("{0}file": {1}, "{0}line": {2}, "{0}function": {3}, "{0}module": {4})", prefix,
                       or_null(frame.file), frame.file.empty() ? "null" : std::to_string(frame.line),
                       or_null(frame.function), or_null(frame.module)) +
           (frame.offset != 0 ? fmt::format(R"(, "{}offset": {})", prefix, frame.offset) : "");
}

std::string site_members(std::string_view prefix, const CallSite& site) {
    std::string stack;
    for (std::size_t index = 0; site && index < site->frames.size(); ++index)
        stack += (index == 0 ? "{" : ", {") + frame_members("", site->frames[index]) + "}";
    return fmt::format(R"({}, "{}stack": [{}])", frame_members(prefix, frame_of(site)), prefix, stack);
}

}  // namespace

std::string position_text(const CallSite& site) {
    if (!site || site->frames.empty()) return {};
    auto text = site->place()->text();
    for (auto outer = site->blamed + 1; outer < site->telling_frames(); ++outer)
        text += " < " + site->frames[outer].position();
    return site->blamed == 0 ? text : text + ", through " + site->frames.front().position();
}

std::string json_text(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string json_texts(const std::vector<std::string>& texts) {
    std::string list;
    for (const auto& text : texts) list += (list.empty() ? "" : ", ") + json_text(text);
    return "[" + list + "]";
}

std::string json_members(const std::vector<Column>& columns, const std::vector<Cell>& cells) {
    std::string members;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto& cell = cells.at(index);
        if (index > 0) members += ", ";
        if (const auto* site = std::get_if<CallSite>(&cell)) {
            members += site_members(columns[index].key, *site);
        } else {
            const auto* text = std::get_if<std::string>(&cell);
            members += fmt::format(R"("{}": {})", columns[index].key,
                                   text != nullptr ? json_text(*text) : number_text(cell));
        }
    }
    return members;
}

void write_table_json(const Table& table, std::ostream& out) {
    out << '[';
    for (std::size_t row = 0; row < table.size; ++row)
        out << (row == 0 ? "\n    {" : ",\n    {") << json_members(table.columns, table.row(row)) << '}';
    out << ']';
}

void write_csv_header(const Table& table, std::ostream& out) {
    for (const auto& column : table.columns) {
        if (&column != table.columns.data()) out << ',';
        out << (column.unit == Unit::site ? fmt::format("{0}file,{0}line,{0}function,{0}site", column.key)
                                          : std::string(column.key));
    }
    out << "\r\n";
}

void write_csv_rows(const Table& table, std::ostream& out) {
    for (std::size_t row = 0; row < table.size; ++row) {
        const char* separator = "";
        for (const auto& cell : table.row(row)) {
            out << separator;
            separator = ",";
            if (const auto* site = std::get_if<CallSite>(&cell)) {
                const auto& frame = frame_of(*site);
                out << csv_text(frame.file) << ',' << (frame.file.empty() ? "" : std::to_string(frame.line))
                    << ',' << csv_text(frame.function) << ',' << csv_text(position_text(*site));
            } else {
                const auto* text = std::get_if<std::string>(&cell);
                out << (text != nullptr ? csv_text(*text) : number_text(cell));
            }
        }
        out << "\r\n";
    }
}

void write_table_text(const Table& table, std::size_t most_rows, bool colour, std::ostream& out) {
    if (table.size == 0) return;
    const auto shown = most_rows == 0 ? table.size : std::min(table.size, most_rows);
    // One long name must not push all other rows off the screen.
    constexpr std::size_t widest = 60;
    std::vector<std::size_t> widths(table.columns.size());
    for (std::size_t row = 0; row < shown; ++row) {
        const auto cells = table.row(row);
        for (std::size_t index = 0; index < cells.size(); ++index) {
            const auto& column = table.columns[index];
            const auto width = column.title.empty() ? 0 : width_of(text_of(cells[index], column.unit));
            if (width > 0)
                widths[index] = std::max({widths[index], std::min(width, widest), column.title.size()});
        }
    }
    const auto line = [&](const auto& text_at) {
        std::string text;
        for (std::size_t index = 0; index < widths.size(); ++index) {
            if (widths[index] == 0) continue;
            const auto unit = table.columns[index].unit;
            const std::string cell(text_at(index));
            const std::string padding(widths[index] - std::min(widths[index], width_of(cell)), ' ');
            text += "  " + (unit == Unit::text || unit == Unit::site ? cell + padding : padding + cell);
        }
        return text.erase(text.find_last_not_of(' ') + 1);
    };

    const Painter paint(colour);
    out << '\n'
        << paint(Style::bold, table.title) << '\n'
        << paint(Style::faint, line([&](std::size_t index) { return table.columns[index].title; })) << '\n';
    for (std::size_t row = 0; row < shown; ++row) {
        const auto cells = table.row(row);
        out << line([&](std::size_t index) { return text_of(cells[index], table.columns[index].unit); })
            << '\n';
    }
    if (shown < table.size)
        out << paint(Style::faint, fmt::format("  and {} more (--top 0 shows all)", table.size - shown))
            << '\n';
}

}  // namespace mpitrace::analyzer
