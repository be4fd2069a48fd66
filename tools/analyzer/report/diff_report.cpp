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

Table leak_table(const Diff& diff) {
    return {"leaks",
            "Leaks",
            diff.leaks,
            {{"change", "change", Unit::text, [](const Change& row) { return std::string(row.fate()); }},
             {"rule", "rule", Unit::text, &Change::rule},
             {"call", "made by", Unit::text, &Change::name},
             {"count_before", "before", Unit::count, count_of<0>},
             {"count_after", "after", Unit::count, count_of<1>},
             {"", "where", Unit::site, &Change::site}}};
}

Table scaling_table(const Diff& diff) {
    const auto& sides = diff.sides;
    return {"scaling",
            "What stops scaling",
            diff.scaling,
            {{"name", "name", Unit::text, &Change::name},
             {"lost", "lost", Unit::share,
              [&](const Change& row) { return sides[1].cost > 0 ? row.slower() / sides[1].cost : 0; }},
             {"mean_before", "before", Unit::seconds,
              [&](const Change& row) { return sides[0].per_rank(row.total[0]); }},
             {"mean_ideal", "ideal", Unit::seconds,
              [&](const Change& row) { return sides[1].per_rank(row.total[0]); }},
             {"mean_after", "after", Unit::seconds,
              [&](const Change& row) { return sides[1].per_rank(row.total[1]); }},
             {"", "where", Unit::site, &Change::site}},
            "Times are the mean of a rank. Lost is the time beyond the ideal, as a part of the later run."};
}

struct Part {
    std::string_view key;
    std::string_view title;
    std::vector<Change> Diff::*rows;
};
constexpr std::array parts = {
    Part{"regions", "Regions", &Diff::regions}, Part{"functions", "Functions", &Diff::functions},
    Part{"call_sites", "Call sites", &Diff::call_sites}, Part{"callbacks", "Callbacks", &Diff::callbacks}};

void write_figures(const Diff& diff, std::ostream& out) {
    const auto compare = [&](std::string_view what, double before, double after) {
        out << fmt::format("{:<22}{:>9} -> {:>9}", what, seconds_text(before), seconds_text(after))
            << (before > 0 && !diff.resized() ? fmt::format("  {:+.1f}%\n", 100 * (after - before) / before)
                                              : "\n");
    };
    const auto& [before, after] = diff.sides;
    compare("Run time", before.run_time, after.run_time);
    if (!diff.resized()) {
        compare("In MPI, all ranks", before.mpi_time, after.mpi_time);
        return compare("Waiting, all ranks", before.waiting, after.waiting);
    }
    compare("In MPI, a rank", before.per_rank(before.mpi_time), after.per_rank(after.mpi_time));
    compare("Waiting, a rank", before.per_rank(before.waiting), after.per_rank(after.waiting));
    out << fmt::format("From {:g} to {:g} ranks: speed-up {:.2f}, efficiency {:.1f}%\n",
                       1 / before.per_rank(1), 1 / after.per_rank(1), diff.speed_up(),
                       100 * diff.efficiency());
}

}  // namespace

void write_diff_text(const Diff& diff, const ProfileView& view, std::ostream& out) {
    const Painter paint(view.colour);
    for (const auto& job : diff.sides[0].jobs) out << paint(Style::bold, "before: " + job) << '\n';
    for (const auto& job : diff.sides[1].jobs) out << paint(Style::bold, "after:  " + job) << '\n';
    for (const auto& caveat : diff.caveats)
        out << paint(Style::warning, "note:") << ' ' << printable(caveat) << '\n';
    write_figures(diff, out << '\n');
    if (diff.leaks_compared && diff.leaks.empty()) out << "Neither run leaks.\n";

    const auto write = [&](Table table, const std::vector<Change>& all, std::size_t most_rows) {
        std::set<const CallStack*> sites;
        for (const auto& row : all) sites.insert(row.site.get());
        table.labels = std::make_shared<SiteLabels>(sites);
        write_table_text(table, most_rows, view.colour, out);
    };
    write(leak_table(diff), diff.leaks, 0);
    write(scaling_table(diff), diff.call_sites, view.top);
    for (const auto& part : parts) {
        const auto& rows = diff.*part.rows;
        const auto slower = std::ranges::count_if(rows, [](const Change& row) { return row.slower() > 0; });
        const auto faster = std::ranges::count_if(rows, [](const Change& row) { return row.slower() < 0; });
        const auto* sums = diff.resized() ? ", summed over ranks" : "";
        write(time_table("", fmt::format("{} that got slower{}", part.title, sums),
                         {rows.begin(), rows.begin() + slower}),
              rows, view.top);
        write(time_table("", fmt::format("{} that got faster{}", part.title, sums),
                         {rows.rbegin(), rows.rbegin() + faster}),
              rows, view.top);
    }
}

void write_diff_json(const Diff& diff, std::ostream& out) {
    const auto side = [](const DiffSide& sums) {
        return Json{{"jobs", sums.jobs},
                    {"run_time", sums.run_time},
                    {"mpi_time", sums.mpi_time},
                    {"waiting", sums.waiting},
                    {"ranks", sums.ranks}};
    };
    JsonStream json(out);
    json.begin_object({{"schema", 1},
                       {"before", side(diff.sides[0])},
                       {"after", side(diff.sides[1])},
                       {"speed_up", diff.speed_up()},
                       {"efficiency", diff.efficiency()},
                       {"caveats", diff.caveats},
                       {"leaks_compared", diff.leaks_compared}});
    write_table_json(leak_table(diff), json);
    for (const auto& part : parts) write_table_json(time_table(part.key, "", diff.*part.rows), json);
    write_table_json(scaling_table(diff), json);
    json.end();
}

}  // namespace mpitrace::analyzer
