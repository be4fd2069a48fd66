#include "report/profile_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/rank_set.hpp"
#include "report/source_lines.hpp"
#include "text/numbers.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

std::vector<Table> chosen_tables(const Profile& profile, std::string_view only) {
    auto tables = tables_of(profile);
    if (!only.empty()) std::erase_if(tables, [&](const Table& table) { return table.key != only; });
    return tables;
}

void write_overview(const Profile& profile, const Painter& paint, std::ostream& out) {
    SourceLines sources;
    const auto labels = labels_of(profile);
    for (const auto& highlight : profile.highlights) {
        out << "* " << printable(highlight.text) << '\n';
        if (const auto* place = highlight.site ? highlight.site->place() : nullptr) {
            out << "    " << paint(Style::note, labels.place(highlight.site)) << '\n';
            if (auto line = sources.line(*place, place->line))
                out << "    | " << paint(Style::faint, line->erase(0, line->find_first_not_of(' '))) << '\n';
        }
        if (!highlight.fix.empty()) out << "    fix: " << highlight.fix << '\n';
    }
    if (profile.run_time <= 0) return;
    const auto [least, most] = std::ranges::minmax_element(profile.ranks, {}, &RankProfile::mpi_share);
    const auto& pop = profile.efficiency;
    out << fmt::format(
        "\nRun time {}, of which MPI {:.1f}% (from {:.1f}% on rank {} to {:.1f}% on rank {})\n"
        "Parallel efficiency {:.1f}% = load balance {:.1f}% x communication efficiency {:.1f}%\n",
        seconds_text(profile.run_time), 100 * profile.mpi_share, 100 * least->mpi_share(), least->rank,
        100 * most->mpi_share(), most->rank, 100 * pop.parallel, 100 * pop.load_balance,
        100 * pop.communication);
    if (!pop.split) return;
    out << fmt::format(
        "Communication efficiency = serialisation {:.1f}% x transfer {:.1f}%: an ideal network would take "
        "{}\n",
        100 * pop.split->serialisation, 100 * pop.split->transfer, seconds_text(pop.split->ideal_run_time));
}

std::string heading_of(const Profile& profile) {
    const auto& scope = profile.scope;
    auto text = profile.job.name + ": " + (profile.job.command.empty() ? "" : profile.job.command + ", ") +
                counted(profile.size, "rank");
    if (!scope.ranks.empty()) text += "; only " + RankSet(scope.ranks).text();
    if (scope.from > 0 || scope.to)
        text += fmt::format("; from {} s to {}", scope.from,
                            scope.to ? fmt::format("{} s", *scope.to) : "the end");
    return text;
}

}  // namespace

std::vector<std::string> profile_table_names() {
    const Profile empty;
    std::vector<std::string> names;
    for (const auto& table : tables_of(empty)) names.emplace_back(table.key);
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
        for (auto* pairs : {&profile.traffic, &profile.one_sided})
            std::ranges::stable_sort(*pairs, std::greater(), &Traffic::bytes);
        std::ranges::stable_sort(profile.ranks, std::greater(), &RankProfile::useful);
        std::stable_partition(profile.call_sites.begin(), profile.call_sites.end(),
                              std::not_fn(&CallProfile::outside_run));
        for (const auto& table : chosen_tables(profile, view.table))
            write_table_text(table, table.key == "sizes" ? 0 : view.top, view.colour, out);
    }
}

void write_profiles_json(const std::vector<Profile>& profiles, const ProfileView& view, std::ostream& out) {
    JsonStream json(out);
    json.begin_object({{"schema", 1}});
    json.begin_array("jobs");
    for (const auto& profile : profiles) {
        const auto& split = profile.efficiency.split;
        json.begin_object({{"path", profile.job.name},
                           {"label", profile.job.label},
                           {"command", profile.job.command},
                           {"size", profile.size},
                           {"foreign", profile.foreign},
                           {"caveats", profile.caveats},
                           {"run_time", profile.run_time},
                           {"mpi_share", profile.mpi_share},
                           {"load_balance", profile.efficiency.load_balance},
                           {"communication_efficiency", profile.efficiency.communication},
                           {"parallel_efficiency", profile.efficiency.parallel},
                           {"serialisation_efficiency", split ? Json(split->serialisation) : Json()},
                           {"transfer_efficiency", split ? Json(split->transfer) : Json()},
                           {"ideal_run_time", split ? Json(split->ideal_run_time) : Json()},
                           {"percentile_error", percentile_error},
                           {"traffic_block", profile.block},
                           {"one_sided_block", profile.one_sided_block}});
        write_table_json({"highlights",
                          "",
                          profile.highlights,
                          {{"text", "", Unit::text, &Highlight::text},
                           {"", "", Unit::site, &Highlight::site},
                           {"fix", "", Unit::text, &Highlight::fix}}},
                         json);
        for (const auto& table : chosen_tables(profile, view.table)) write_table_json(table, json);
        json.end();
    }
    json.end();
    json.end();
}

void write_profiles_csv(const std::vector<Profile>& profiles, const ProfileView& view, std::ostream& out) {
    for (const auto& profile : profiles) {
        for (const auto& caveat : profile.caveats) print_error(profile.job.name + ": " + caveat);
        auto table = chosen_tables(profile, view.table.empty() ? "call_sites" : view.table).at(0);
        table.columns.push_back(
            {"job", "", Unit::text, [&](std::size_t /*row*/) { return profile.job.name; }});
        if (&profile == profiles.data()) write_csv_header(table, out);
        write_csv_rows(table, out);
    }
}

}  // namespace mpitrace::analyzer
