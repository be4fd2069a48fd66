// A table that can be written as text, as JSON and as CSV. Rows are made one at a time.
#pragma once

#include <functional>
#include <iosfwd>
#include <variant>

#include "archive/call_stack.hpp"

namespace mpitrace::analyzer {

/// A site stands for its position; its call has a column of its own.
using Cell = std::variant<std::string, std::uint64_t, double, CallSite>;

struct Column {
    enum class Unit : std::uint8_t { text, count, bytes, seconds, change, ratio, site };

    /// A site has the keys KEYfile, KEYline, KEYfunction, KEYmodule and KEYstack.
    std::string_view key;
    std::string_view title;  ///< Empty if text leaves the column out.
    Unit unit = Unit::count;
};

struct Table {
    std::string_view key;
    std::string title;
    std::vector<Column> columns;
    std::size_t size = 0;
    std::function<std::vector<Cell>(std::size_t)> row;
};

/// `items` must outlive the table.
template <class Item, class Cells>
Table table_of(std::string_view key, std::string title, std::vector<Column> columns,
               const std::vector<Item>& items, Cells cells) {
    return {key, std::move(title), std::move(columns), items.size(),
            [&items, cells](std::size_t index) -> std::vector<Cell> { return cells(items[index]); }};
}

/// "src/halo.c:41 in exchange", with any callers after it; empty without frames.
std::string position_text(const CallSite& site);

/// Writes nothing for an empty table. `most_rows` is 0 for all.
void write_table_text(const Table& table, std::size_t most_rows, bool colour, std::ostream& out);
/// An array, with one object on each line.
void write_table_json(const Table& table, std::ostream& out);
void write_csv_header(const Table& table, std::ostream& out);
void write_csv_rows(const Table& table, std::ostream& out);

/// `"key": value` for each column of one row, with commas between them.
std::string json_members(const std::vector<Column>& columns, const std::vector<Cell>& cells);
/// A JSON string or an array of them, all in ASCII.
std::string json_text(std::string_view text);
std::string json_texts(const std::vector<std::string>& texts);

}  // namespace mpitrace::analyzer
