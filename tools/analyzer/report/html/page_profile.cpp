// A profile as the page's figures, tables and matrix.
#include <fmt/core.h>

#include "report/html/page_data.hpp"
#include "report/profile_report.hpp"

namespace mpitrace::analyzer {
namespace {

/// The page shows a call together with its position, so it has no column for that.
Json table_json(const Table& table, std::size_t most, std::string_view sorted_by, PageSites& sites) {
    constexpr std::array units = {"text", "site",  "",        "count",   "rank",
                                  "size", "bytes", "seconds", "seconds", "share"};
    const auto value = [&]<class Value>(const Value& cell) {
        if constexpr (std::is_same_v<Value, CallSite>) {
            return cell ? Json(sites.index(cell->call, table.labels->place(cell), Family::other)) : Json();
        } else if constexpr (std::is_same_v<Value, std::string>) {
            return Json(page_text(cell, 120));
        } else {
            return Json(cell);
        }
    };
    Json json = {{"title", table.title}, {"note", table.note}, {"sortedBy", 0}, {"rows", Json::array()}};
    if (table.size > most)
        json["note"] = fmt::format("{} These are the first {} of {} rows; mpitrace profile lists all.",
                                   table.note, most, table.size);
    for (const auto& column : table.columns) {
        if (column.title.empty() || column.unit == Unit::site) continue;
        if (column.key == sorted_by) json["sortedBy"] = json["columns"].size();
        std::string name(column.title);
        name.front() = static_cast<char>(std::toupper(name.front()));
        json["columns"].push_back({{"name", name}, {"unit", units.at(index_of(column.unit))}});
        for (std::size_t row = 0; row < std::min(most, table.size); ++row)
            json["rows"][row].push_back(std::visit(value, column.cell(row)));
    }
    return json;
}

Json figures_of(const Profile& profile) {
    auto figures = Json::array();
    if (profile.ranks.empty()) return figures;
    const auto add = [&](const char* name, double value, const char* unit, const std::string& note) {
        figures.push_back({{"name", name}, {"value", value}, {"unit", unit}, {"note", note}});
    };
    const auto percent = [](const RankProfile& rank) { return 100 * rank.mpi_share(); };
    const auto [least, most] = std::ranges::minmax_element(profile.ranks, {}, percent);
    add("Run time", profile.run_time, "seconds", "without MPI's start and end");
    add("In MPI", profile.mpi_share, "share",
        fmt::format("{:.0f}% to {:.0f}% over the ranks", percent(*least), percent(*most)));
    add("Load balance", profile.efficiency.load_balance, "share", "mean over most useful time");
    add("Communication efficiency", profile.efficiency.communication, "share",
        "most useful time over run time");
    add("Parallel efficiency", profile.efficiency.parallel, "share", "the product of those two");
    if (const auto& split = profile.efficiency.split) {
        add("Serialisation", split->serialisation, "share", "most useful time over that on an ideal network");
        add("Transfer", split->transfer, "share", "time on an ideal network over run time");
    }
    return figures;
}

Json matrix_of(const Profile& profile, std::size_t widest) {
    const std::size_t blocks = (profile.size + profile.block - 1) / profile.block;
    const auto ranks_per_cell = profile.block * std::max<std::size_t>((blocks + widest - 1) / widest, 1);
    const auto size = (profile.size + ranks_per_cell - 1) / ranks_per_cell;
    std::vector<Traffic> cells(size * size);
    for (const auto& pair : profile.traffic) {
        auto& cell = cells.at(pair.from / ranks_per_cell * size + pair.to / ranks_per_cell);
        cell.messages += pair.messages;
        cell.bytes += pair.bytes;
    }
    PackedNumbers packed;
    for (std::size_t index = 0; index < cells.size(); ++index) {
        if (cells[index].messages > 0) packed.add(index, cells[index].messages, cells[index].bytes);
    }
    return {{"size", size}, {"ranksPerCell", ranks_per_cell}, {"cells", packed.text()}};
}

/// Where it has more than `most` legs, short ones are joined, and go to the rank that has the most of their
/// time.
Json path_json(const Clock& clock, const std::vector<RankSpan>& path, std::size_t most) {
    const bool coarse = path.size() > most;
    const auto grain = coarse ? 2 * (path.back().to - path.front().from) / most : 0;
    std::vector<RankSpan> legs;
    std::map<Rank, Ticks> shares;
    Ticks from = 0;
    for (const auto& leg : path) {
        if (shares.empty()) from = leg.from;
        shares[leg.rank] += leg.to - leg.from;
        const bool long_follows = &leg == &path.back() || (&leg)[1].to - (&leg)[1].from >= grain;
        if (leg.to - from < grain && !long_follows) continue;
        legs.push_back(
            {std::ranges::max_element(shares, {}, [](const auto& share) { return share.second; })->first,
             from, leg.to});
        shares.clear();
    }
    PackedNumbers packed;
    for (const auto& leg : legs)
        packed.add(leg.rank, nanoseconds_at(clock, leg.from), nanoseconds_at(clock, leg.to));
    return {{"legs", packed.text()}, {"coarse", coarse}};
}

void add_highlights(Json& job, const Clock& clock, const Profile& profile) {
    const auto labels = labels_of(profile);
    SourceLines sources;
    std::vector<std::string> headlines;
    job["causes"] = Json::array();
    for (const auto& [text, site, fix, example] : profile.highlights) {
        // Nobody asks why so short a job is slow, and its findings should not have to make room for that.
        if (fix.empty() || profile.run_time < 0.05) {
            const auto place = labels.place(site);
            headlines.push_back(text.find(place) != std::string::npos ? text
                                                                      : fmt::format("{} ({})", text, place));
            continue;
        }
        Json cause = {{"text", page_text(text, 1200)},
                      {"fix", fix},
                      {"source", page_excerpt(site ? site->place() : nullptr, sources, 2)},
                      {"example", nullptr}};
        if (example) {
            cause["example"] = {{"rank", example->rank},
                                {"from", nanoseconds_at(clock, example->from)},
                                {"to", nanoseconds_at(clock, example->to)}};
        }
        job["causes"].push_back(std::move(cause));
    }
    job["headlines"] = page_lines(headlines, 10);
}

std::string_view order_of(std::string_view table) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 7> orders = {
        {{"ranks", "caused"},
         {"requests", "blocked"},
         {"delays", "seconds"},
         {"critical_path", "seconds"},
         {"other_causes", "gain"},
         {"collectives", "sent"},
         {"one_sided", "bytes"}}};
    const auto* found = std::ranges::find_if(orders, [&](const auto& order) { return order.first == table; });
    return found != orders.end() ? found->second : "total";
}

}  // namespace

void add_profile(Json& job, const Clock& clock, Profile profile, PageSites& sites, std::size_t share) {
    job["figures"] = figures_of(profile);
    add_highlights(job, clock, profile);
    job["path"] = path_json(clock, profile.path, 20'000 / share);
    job["matrix"] = matrix_of(profile, share == 1 ? 128 : share <= 4 ? 64 : 32);
    std::erase_if(profile.call_sites, std::mem_fn(&CallProfile::outside_run));
    std::ranges::stable_sort(profile.ranks, std::greater(), &RankProfile::caused);
    std::ranges::stable_sort(profile.one_sided, std::greater(), &Traffic::bytes);
    for (const auto& table : tables_of(profile)) {
        const auto order = order_of(table.key);
        if (table.key == "sizes") {
            job["sizes"] = table_json(table, table.size, order, sites);
        } else if (table.key != "traffic") {
            job["tables"].push_back(
                table_json(table, (table.key == "ranks" ? 1200 : 600) / share, order, sites));
        }
    }
}

}  // namespace mpitrace::analyzer
