#include <fmt/core.h>

#include <ostream>

#include "report/profile_report.hpp"
#include "report/table.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

using Unit = Column::Unit;
using Cells = std::vector<Cell>;

Table time_table(std::string_view key, std::string title, const std::vector<Change>& rows) {
    return table_of(key, std::move(title),
                    {{"name", "name", Unit::text},
                     {"change", "change", Unit::change},
                     {"total_before", "before", Unit::seconds},
                     {"total_after", "after", Unit::seconds},
                     {"calls_before", "calls before"},
                     {"calls_after", "after"},
                     {"", "where", Unit::site}},
                    rows, [](const Change& row) {
                        return Cells{row.name,     row.slower(), row.total[0], row.total[1],
                                     row.count[0], row.count[1], row.site};
                    });
}

std::vector<Table> tables_of(const Diff& diff) {
    return {
        table_of("leaks", "Leaks",
                 {{"change", "change", Unit::text},
                  {"rule", "rule", Unit::text},
                  {"call", "made by", Unit::text},
                  {"count_before", "before"},
                  {"count_after", "after"},
                  {"", "where", Unit::site}},
                 diff.leaks,
                 [](const Change& row) {
                     return Cells{
                         std::string(row.fate()), row.rule, row.name, row.count[0], row.count[1], row.site};
                 }),
        time_table("regions", "Regions, most slowed first", diff.regions),
        time_table("functions", "Functions, most slowed first", diff.functions),
        time_table("call_sites", "Call sites, most slowed first", diff.call_sites),
        time_table("callbacks", "Callbacks, most slowed first", diff.callbacks)};
}

}  // namespace

void write_diff_text(const Diff& diff, const ProfileView& view, std::ostream& out) {
    const Painter paint(view.colour);
    for (const auto& job : diff.sides[0].jobs) out << paint(Style::bold, "before: " + job) << '\n';
    for (const auto& job : diff.sides[1].jobs) out << paint(Style::bold, "after:  " + job) << '\n';
    for (const auto& caveat : diff.caveats)
        out << paint(Style::warning, "note:") << ' ' << printable(caveat) << '\n';
    const auto compare = [&](std::string_view what, double DiffSide::*figure) {
        const auto before = diff.sides[0].*figure;
        const auto after = diff.sides[1].*figure;
        out << fmt::format("{:<22}{:>9} -> {:>9}", what, seconds_text(before), seconds_text(after))
            << (before > 0 ? fmt::format("  {:+.1f}%\n", 100 * (after - before) / before) : "\n");
    };
    out << '\n';
    compare("Run time", &DiffSide::run_time);
    compare("In MPI, all ranks", &DiffSide::mpi_time);
    compare("Waiting, all ranks", &DiffSide::waiting);
    if (diff.leaks_compared && diff.leaks.empty()) out << "Neither run leaks.\n";
    for (const auto& table : tables_of(diff))
        write_table_text(table, table.key == "leaks" ? 0 : view.top, view.colour, out);
}

void write_diff_json(const Diff& diff, std::ostream& out) {
    const auto side = [](const DiffSide& sums) {
        return fmt::format(R"({{"jobs": {}, "run_time": {}, "mpi_time": {}, "waiting": {}}})",
                           json_texts(sums.jobs), sums.run_time, sums.mpi_time, sums.waiting);
    };
    out << fmt::format(R"({{"schema": 1, "before": {}, "after": {}, "caveats": {}, "leaks_compared": {})",
                       side(diff.sides[0]), side(diff.sides[1]), json_texts(diff.caveats),
                       diff.leaks_compared);
    for (const auto& table : tables_of(diff))
        write_table_json(table, out << ",\n  " << json_text(table.key) << ": ");
    out << "}\n";
}

}  // namespace mpitrace::analyzer
