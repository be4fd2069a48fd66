#include <fmt/core.h>

#include "report/profile_report.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

template <std::size_t Side>
Cell count_of(const Change& row) {
    return row.count[Side];
}

Table time_table(std::string_view key, std::string_view title, const std::vector<Change>& rows) {
    return {key,
            title,
            rows,
            {{"name", "name", Unit::text, &Change::name},
             {"change", "change", Unit::change, &Change::slower},
             {"total_before", "before", Unit::seconds, [](const Change& row) { return row.total[0]; }},
             {"total_after", "after", Unit::seconds, [](const Change& row) { return row.total[1]; }},
             {"calls_before", "calls before", Unit::count, count_of<0>},
             {"calls_after", "after", Unit::count, count_of<1>},
             {"", "where", Unit::site, &Change::site}}};
}

std::vector<Table> tables_of(const Diff& diff) {
    return {{"leaks",
             "Leaks",
             diff.leaks,
             {{"change", "change", Unit::text, [](const Change& row) { return std::string(row.fate()); }},
              {"rule", "rule", Unit::text, &Change::rule},
              {"call", "made by", Unit::text, &Change::name},
              {"count_before", "before", Unit::count, count_of<0>},
              {"count_after", "after", Unit::count, count_of<1>},
              {"", "where", Unit::site, &Change::site}}},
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
        return Json{{"jobs", sums.jobs},
                    {"run_time", sums.run_time},
                    {"mpi_time", sums.mpi_time},
                    {"waiting", sums.waiting}};
    };
    JsonStream json(out);
    json.begin_object({{"schema", 1},
                       {"before", side(diff.sides[0])},
                       {"after", side(diff.sides[1])},
                       {"caveats", diff.caveats},
                       {"leaks_compared", diff.leaks_compared}});
    for (const auto& table : tables_of(diff)) write_table_json(table, json);
    json.end();
}

}  // namespace mpitrace::analyzer
