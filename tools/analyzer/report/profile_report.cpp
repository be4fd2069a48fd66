#include "report/profile_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "report/source_lines.hpp"
#include "report/table.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

using Unit = Column::Unit;
using Cells = std::vector<Cell>;
using std::uint64_t;

Table call_table(std::string_view key, std::string title, const std::vector<CallProfile>& rows, bool mpi,
                 bool sites) {
    std::vector<Column> columns = {{mpi ? "call" : "name", mpi ? "call" : "name", Unit::text},
                                   {"calls", "calls"},
                                   {"total", "total", Unit::seconds},
                                   {"mean", "mean", Unit::seconds},
                                   {"p50", "~p50", Unit::seconds},
                                   {"p90", "~p90", Unit::seconds},
                                   {"p99", "~p99", Unit::seconds},
                                   {"max", "max", Unit::seconds}};
    if (mpi) {
        columns.insert(columns.end(),
                       {{"bytes", "bytes", Unit::bytes}, {"sent", ""}, {"received", ""}, {"moved", ""}});
    } else {
        columns.push_back({"in_mpi", "in MPI", Unit::seconds});
    }
    if (sites) columns.push_back({"", "where", Unit::site});
    return table_of(key, std::move(title), std::move(columns), rows, [=](const CallProfile& row) {
        Cells cells = {row.name, row.calls, row.total, row.mean(), row.p50, row.p90, row.p99, row.longest};
        const auto more = mpi ? Cells{row.bytes(), row.sent, row.received, row.moved} : Cells{row.in_mpi};
        cells.insert(cells.end(), more.begin(), more.end());
        if (sites) cells.emplace_back(row.site);
        return cells;
    });
}

std::vector<Table> tables_of(const Profile& profile, std::string_view only) {
    std::vector<Table> tables = {
        call_table("functions", "Functions (percentiles are within 6.25%, from a histogram)",
                   profile.functions, true, false),
        call_table("call_sites", "Call sites", profile.call_sites, true, true),
        table_of("waits", "Waiting",
                 {{"kind", "kind", Unit::text},
                  {"count", "times"},
                  {"total", "total", Unit::seconds},
                  {"max", "max", Unit::seconds},
                  {"call", "waiting in", Unit::text},
                  {"", "where", Unit::site},
                  {"late_rank", "mostly for rank"},
                  {"late_rank_total", "", Unit::seconds},
                  {"late_call", "late in", Unit::text},
                  {"late_", "where", Unit::site}},
                 profile.waits,
                 [](const WaitProfile& row) {
                     return Cells{std::string(name_of(row.kind)),
                                  row.count,
                                  row.total,
                                  row.longest,
                                  row.site->call,
                                  row.site,
                                  uint64_t{row.late_rank},
                                  row.late_rank_total,
                                  row.late_site->call,
                                  row.late_site};
                 }),
        table_of("requests", "Requests",
                 {{"call", "made by", Unit::text},
                  {"count", "requests"},
                  {"lifetime", "lifetime", Unit::seconds},
                  {"max", "max", Unit::seconds},
                  {"blocked", "blocked", Unit::seconds},
                  {"overlapped", "overlapped", Unit::seconds},
                  {"polls", "polls"},
                  {"", "where", Unit::site}},
                 profile.requests,
                 [](const RequestProfile& row) {
                     return Cells{row.site->call, row.count,      row.lifetime, row.longest,
                                  row.blocked,    row.overlapped, row.polls,    row.site};
                 }),
        call_table("callbacks", "Callbacks", profile.callbacks, false, true),
        call_table("regions", "Regions", profile.regions, false, false),
        table_of("traffic", "Who sent to whom",
                 {{"from", "from"}, {"to", "to"}, {"messages", "messages"}, {"bytes", "bytes", Unit::bytes}},
                 profile.traffic,
                 [](const Traffic& row) {
                     return Cells{uint64_t{row.from}, uint64_t{row.to}, row.messages, row.bytes};
                 }),
        table_of("sizes", "Message sizes",
                 {{"least", "from bytes"},
                  {"most", "to bytes"},
                  {"messages", "messages"},
                  {"bytes", "together", Unit::bytes}},
                 profile.sizes,
                 [](const SizeClass& row) {
                     return Cells{row.least, row.most, row.messages, row.bytes};
                 }),
        table_of("ranks", "Ranks",
                 {{"rank", "rank"},
                  {"run", "run", Unit::seconds},
                  {"useful", "useful", Unit::seconds},
                  {"mpi", "MPI", Unit::seconds},
                  {"mpi_share", "share", Unit::ratio},
                  {"waiting", "waiting", Unit::seconds},
                  {"caused", "made others wait", Unit::seconds}},
                 profile.ranks, [](const RankProfile& row) {
                     return Cells{uint64_t{row.rank}, row.run,     row.useful(), row.mpi,
                                  row.mpi_share(),    row.waiting, row.caused};
                 })};
    if (!only.empty()) std::erase_if(tables, [&](const Table& table) { return table.key != only; });
    return tables;
}

void write_overview(const Profile& profile, const Painter& paint, std::ostream& out) {
    SourceLines sources;
    for (const auto& highlight : profile.highlights) {
        out << "* " << printable(highlight.text) << '\n';
        const auto* place = highlight.site ? highlight.site->place() : nullptr;
        if (place == nullptr) continue;
        out << "    " << paint(Style::note, position_text(highlight.site)) << '\n';
        if (auto line = sources.line(*place, place->line))
            out << "    | " << paint(Style::faint, line->erase(0, line->find_first_not_of(' '))) << '\n';
    }
    if (profile.run_time <= 0) return;
    const auto [least, most] =
        std::minmax_element(profile.ranks.begin(), profile.ranks.end(),
                            [](const auto& a, const auto& b) { return a.mpi_share() < b.mpi_share(); });
    const auto& pop = profile.efficiency;
    out << fmt::format(
        "\nRun time {}, of which MPI {:.1f}% (from {:.1f}% on rank {} to {:.1f}% on rank {})\n"
        "Parallel efficiency {:.1f}% = load balance {:.1f}% x communication efficiency {:.1f}%\n",
        seconds_text(profile.run_time), 100 * profile.mpi_share, 100 * least->mpi_share(), least->rank,
        100 * most->mpi_share(), most->rank, 100 * pop.parallel, 100 * pop.load_balance,
        100 * pop.communication);
}

std::string heading_of(const Profile& profile) {
    const auto& scope = profile.scope;
    auto text = profile.job.name + ": " + (profile.job.command.empty() ? "" : profile.job.command + ", ") +
                counted(profile.size, "rank");
    RankSet ranks;
    for (const auto rank : scope.ranks) ranks.add(rank);
    if (!ranks.empty()) text += "; only " + ranks.text();
    if (scope.from > 0 || scope.to)
        text += fmt::format("; from {} s to {}", scope.from,
                            scope.to ? fmt::format("{} s", *scope.to) : "the end");
    return text;
}

}  // namespace

std::vector<std::string> profile_table_names() {
    const Profile empty;
    std::vector<std::string> names;
    for (const auto& table : tables_of(empty, "")) names.emplace_back(table.key);
    return names;
}

void write_profiles_text(std::vector<Profile> profiles, const ProfileView& view, std::ostream& out) {
    const Painter paint(view.colour);
    for (auto& profile : profiles) {
        out << (&profile == profiles.data() ? "" : "\n") << paint(Style::bold, heading_of(profile)) << '\n';
        for (const auto& caveat : profile.caveats)
            out << paint(Style::warning, "note:") << ' ' << printable(caveat) << '\n';
        if (view.table.empty()) write_overview(profile, paint, out << '\n');
        // Text shows only the first rows, so those have to be the ones that matter.
        std::stable_sort(profile.traffic.begin(), profile.traffic.end(),
                         [](const auto& a, const auto& b) { return a.bytes > b.bytes; });
        std::stable_sort(profile.ranks.begin(), profile.ranks.end(),
                         [](const auto& a, const auto& b) { return a.useful() > b.useful(); });
        for (const auto& table : tables_of(profile, view.table))
            write_table_text(table, table.key == "sizes" ? 0 : view.top, view.colour, out);
    }
}

void write_profiles_json(const std::vector<Profile>& profiles, const ProfileView& view, std::ostream& out) {
    out << R"({"schema": 1, "jobs": [)";
    for (const auto& profile : profiles) {
        const auto& pop = profile.efficiency;
        out << (&profile == profiles.data() ? "\n {" : ",\n {")
            << fmt::format(
                   R"("path": {}, "label": {}, "command": {}, "size": {}, "foreign": {}, "caveats": {},)"
                   "\n  "
                   R"("run_time": {}, "mpi_share": {}, "load_balance": {}, "communication_efficiency": {}, )"
                   R"("parallel_efficiency": {}, "percentile_error": {}, "traffic_block": {})",
                   json_text(profile.job.name), json_text(profile.job.label), json_text(profile.job.command),
                   profile.size, profile.foreign, json_texts(profile.caveats), profile.run_time,
                   profile.mpi_share, pop.load_balance, pop.communication, pop.parallel, percentile_error,
                   profile.block);
        auto tables = tables_of(profile, view.table);
        tables.insert(tables.begin(), table_of("highlights", "", {{"text", ""}, {"", "", Unit::site}},
                                               profile.highlights, [](const Highlight& row) {
                                                   return Cells{row.text, row.site};
                                               }));
        for (const auto& table : tables)
            write_table_json(table, out << ",\n  " << json_text(table.key) << ": ");
        out << '}';
    }
    out << "]}\n";
}

void write_profiles_csv(const std::vector<Profile>& profiles, const ProfileView& view, std::ostream& out) {
    for (const auto& profile : profiles) {
        for (const auto& caveat : profile.caveats) print_error(profile.job.name + ": " + caveat);
        auto table = tables_of(profile, view.table.empty() ? "call_sites" : view.table).at(0);
        table.columns.push_back({"job", "", Unit::text});
        table.row = [&profile, row = table.row](std::size_t index) {
            auto cells = row(index);
            cells.emplace_back(profile.job.name);
            return cells;
        };
        if (&profile == profiles.data()) write_csv_header(table, out);
        write_csv_rows(table, out);
    }
}

}  // namespace mpitrace::analyzer
