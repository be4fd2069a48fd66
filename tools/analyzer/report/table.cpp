#include "report/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/json.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

std::string text_of(const Cell& cell, Unit unit, const SiteLabels& labels) {
    switch (unit) {
        case Unit::text: return printable(std::get<std::string>(cell));
        case Unit::call: return printable(std::get<CallSite>(cell)->call);
        case Unit::site: return printable(labels.place(std::get<CallSite>(cell)));
        case Unit::bytes: return bytes_text(std::get<std::uint64_t>(cell));
        case Unit::seconds: return seconds_text(std::get<double>(cell));
        case Unit::change:
            return (std::get<double>(cell) > 0 ? "+" : "") + seconds_text(std::get<double>(cell));
        case Unit::share: return fmt::format("{:.1f}%", 100 * std::get<double>(cell));
        default: return std::to_string(std::get<std::uint64_t>(cell));
    }
}

std::size_t width_of(std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

/// A spreadsheet takes a field that starts with one of these for a formula, even in quotes or after spaces.
std::string csv_text(std::string_view text) {
    const auto shown = printable(text);
    const auto first = shown.find_first_not_of(' ');
    const bool formula =
        first != std::string::npos && std::string_view("=+-@").find(shown[first]) != std::string::npos;
    return shown.empty() ? "" : (formula ? "\"'" : "\"") + escaped(shown, {{'"', "\"\""}}) + '"';
}

std::string csv_fields(const Cell& cell, Unit unit, const SiteLabels& labels) {
    if (const auto* number = std::get_if<double>(&cell)) return fmt::format("{}", *number);
    if (const auto* count = std::get_if<std::uint64_t>(&cell)) return std::to_string(*count);
    if (unit != Unit::site) return csv_text(text_of(cell, unit, labels));
    const auto& frame = frame_of(std::get<CallSite>(cell).get());
    return fmt::format("{},{},{},{}", csv_text(frame.file),
                       frame.file.empty() ? "" : std::to_string(frame.line), csv_text(frame.function),
                       csv_text(text_of(cell, unit, labels)));
}

void add_members(Json& json, const std::string& key, const Cell& cell, Unit unit) {
    const auto add = [&]<class Value>(const Value& value) {
        if constexpr (!std::is_same_v<Value, CallSite>) {
            json[key] = value;
        } else if (unit == Unit::call) {
            json[key] = value->call;
        } else {
            add_frame(json, frame_of(value.get()), key);
            json[key + "stack"] = value ? list_of(value->frames, frame_json) : Json::array();
        }
    };
    std::visit(add, cell);
}

}  // namespace

void write_table_json(const Table& table, JsonStream& out) {
    out.begin_array(table.key);
    for (std::size_t row = 0; row < table.size; ++row) {
        Json json;
        for (const auto& column : table.columns) {
            const auto dot = column.key.find('.');
            auto& object =
                dot == std::string_view::npos ? json : json[std::string(column.key.substr(0, dot))];
            add_members(object, std::string(column.key.substr(dot + 1)), column.cell(row), column.unit);
        }
        out.add(json);
    }
    out.end();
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
        for (const auto& column : table.columns)
            out << csv_fields(column.cell(row), column.unit, *table.labels)
                << (&column == &table.columns.back() ? "\r\n" : ",");
    }
}

void write_table_text(const Table& table, std::size_t most_rows, bool colour, std::ostream& out) {
    if (table.size == 0) return;
    // One long name must not push all other rows off the screen.
    constexpr std::size_t widest = 60;
    const auto shown = most_rows == 0 ? table.size : std::min(table.size, most_rows);
    std::vector<std::string> lines(shown + 1);
    for (const auto& column : table.columns) {
        if (column.title.empty()) continue;
        std::vector texts = {std::string(column.title)};
        std::size_t width = 0;
        for (std::size_t row = 0; row < shown; ++row)
            width = std::max(
                width, width_of(texts.emplace_back(text_of(column.cell(row), column.unit, *table.labels))));
        if (width == 0) continue;
        width = std::max(std::min(width, widest), column.title.size());
        for (std::size_t row = 0; row <= shown; ++row) {
            const std::string padding(width - std::min(width, width_of(texts[row])), ' ');
            lines[row] += "  " + (column.unit <= Unit::site ? texts[row] + padding : padding + texts[row]);
        }
    }
    for (auto& line : lines) line.erase(line.find_last_not_of(' ') + 1);
    const Painter paint(colour);
    out << '\n' << paint(Style::bold, table.title) << '\n' << paint(Style::faint, lines.front()) << '\n';
    for (std::size_t row = 1; row <= shown; ++row) out << lines[row] << '\n';
    if (shown < table.size)
        out << paint(Style::faint, fmt::format("  and {} more (--top 0 shows all)", table.size - shown))
            << '\n';
    if (!table.note.empty()) out << "  " << paint(Style::faint, table.note) << '\n';
}

}  // namespace mpitrace::analyzer
