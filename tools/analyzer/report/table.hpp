// A table that can be written as text, JSON or CSV, or go into the page. Cells are made when they are
// written.
#pragma once

#include <functional>
#include <variant>

#include "archive/site_labels.hpp"
#include "text/json.hpp"

namespace mpitrace::analyzer {

using Cell = std::variant<std::string, std::uint64_t, double, CallSite>;

/// `call` and `site` are the MPI call and the position of a CallSite. `rank` and `size` are no amounts.
enum class Unit : std::uint8_t { text, call, site, count, rank, size, bytes, seconds, change, share };

template <class Row>
struct ColumnOf {
    /// A site has the keys KEYfile, KEYline, KEYfunction, KEYmodule and KEYstack. In JSON, "a.b" is b
    /// within a.
    std::string_view key;
    std::string_view title;  ///< Empty if the column is only for programs.
    Unit unit = Unit::count;
    std::function<Cell(const Row&)> cell;
};
using Column = ColumnOf<std::size_t>;

struct Table {
    /// `rows` must outlive the table.
    template <class Row>
    Table(std::string_view name, std::string_view heading, const std::vector<Row>& rows,
          const std::vector<ColumnOf<Row>>& parts, std::string_view explanation = {})
        : key(name), title(heading), note(explanation), size(rows.size()) {
        for (const auto& part : parts) {
            const auto cell = [&rows, of = part.cell](std::size_t row) { return of(rows[row]); };
            columns.push_back({part.key, part.title, part.unit, cell});
        }
    }

    std::string_view key;
    std::string_view title;
    std::string_view note;
    std::size_t size;
    std::vector<Column> columns;
    std::shared_ptr<const SiteLabels> labels = std::make_shared<SiteLabels>();
};

/// Writes nothing for an empty table. `most_rows` is 0 for all.
void write_table_text(const Table& table, std::size_t most_rows, bool colour, std::ostream& out);
/// An array with an object for each row, as a member of the open object.
void write_table_json(const Table& table, JsonStream& out);
void write_csv_header(const Table& table, std::ostream& out);
void write_csv_rows(const Table& table, std::ostream& out);

}  // namespace mpitrace::analyzer
