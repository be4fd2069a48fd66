// A profile as the page's figures, tables and matrix.
#include <fmt/core.h>

#include "archive/call_place.hpp"
#include "report/html/page_data.hpp"

namespace mpitrace::analyzer {
namespace {

struct Column {
    const char* name;
    const char* unit;
};

class Table {
public:
    Table(const char* title, std::string note, const std::vector<Column>& columns, std::size_t sorted_by)
        : json_{
              {"title", title}, {"note", std::move(note)}, {"sortedBy", sorted_by}, {"rows", Json::array()}} {
        for (const auto& column : columns)
            json_["columns"].push_back({{"name", column.name}, {"unit", column.unit}});
    }

    template <class Item, class Convert>
    Json fill(const std::vector<Item>& items, std::size_t most, const Convert& convert) && {
        for (std::size_t i = 0; i < std::min(most, items.size()); ++i)
            json_["rows"].push_back(convert(items[i]));
        if (items.size() > most) {
            json_["note"] = fmt::format("{} These are the first {} of {} rows; mpitrace profile lists all.",
                                        json_["note"].get<std::string>(), most, items.size());
        }
        return std::move(json_);
    }

private:
    Json json_;
};

class Tables {
public:
    Tables(PageSites& sites, std::size_t most) : sites_(sites), most_(most) {}

    Json calls(const char* title, const char* subject, const std::vector<CallProfile>& rows, bool mpi) {
        const std::vector<Column> columns = {{subject, "site"},
                                             {"Calls", "count"},
                                             {"Total", "seconds"},
                                             {"Mean", "seconds"},
                                             {"Median", "seconds"},
                                             {"90%", "seconds"},
                                             {"99%", "seconds"},
                                             {"Longest", "seconds"},
                                             mpi ? Column{"Bytes", "bytes"} : Column{"In MPI", "seconds"}};
        return Table(title, "", columns, 2).fill(rows, most_, [&](const CallProfile& row) {
            const auto site = sites_.index(row.site ? *row.site : CallStack{row.name, {}, 0, {}}, row.family);
            return Json{site,       row.calls,   row.total,
                        row.mean(), row.p50,     row.p90,
                        row.p99,    row.longest, mpi ? Json(row.bytes()) : Json(row.in_mpi)};
        });
    }

    Json waits(const std::vector<WaitProfile>& rows) {
        const std::vector<Column> columns = {
            {"Cause", "text"},    {"Waited in", "site"},  {"For", "site"},         {"Times", "count"},
            {"Total", "seconds"}, {"Longest", "seconds"}, {"Latest rank", "rank"}, {"Its part", "seconds"}};
        return Table("Waiting", "The latest rank is the one that caused the most of a row's waiting.",
                     columns, 4)
            .fill(rows, most_, [&](const WaitProfile& row) {
                return Json{name_of(row.kind), index(row.site), index(row.late_site), row.count,
                            row.total,         row.longest,     row.late_rank,        row.late_rank_total};
            });
    }

    Json requests(const std::vector<RequestProfile>& rows) {
        const std::vector<Column> columns = {
            {"Made by", "site"},    {"Count", "count"},      {"Lifetime", "seconds"}, {"Longest", "seconds"},
            {"Blocked", "seconds"}, {"Overlapped", "share"}, {"Polls", "count"}};
        return Table("Requests", "Overlapped is the part of their lifetime that was spent outside MPI.",
                     columns, 4)
            .fill(rows, most_, [&](const RequestProfile& row) {
                return Json{index(row.site), row.count,
                            row.lifetime,    row.longest,
                            row.blocked,     row.lifetime > 0 ? row.overlapped / row.lifetime : 0,
                            row.polls};
            });
    }

    [[nodiscard]] Json ranks(std::vector<RankProfile> rows) const {
        std::stable_sort(rows.begin(), rows.end(),
                         [](const auto& a, const auto& b) { return a.caused > b.caused; });
        const std::vector<Column> columns = {{"Rank", "rank"},
                                             {"Run", "seconds"},
                                             {"Outside MPI", "seconds"},
                                             {"In MPI", "seconds"},
                                             {"MPI share", "share"},
                                             {"Waited", "seconds"},
                                             {"Made others wait", "seconds"}};
        return Table("Ranks", "", columns, 6).fill(rows, 2 * most_, [](const RankProfile& row) {
            return Json{row.rank,    row.run,   row.useful(), row.mpi, row.run > 0 ? row.mpi / row.run : 0,
                        row.waiting, row.caused};
        });
    }

private:
    Json index(const CallSite& site) { return site ? Json(sites_.index(*site, Family::other)) : Json(); }

    PageSites& sites_;
    std::size_t most_;
};

Json figures_of(const Profile& profile) {
    auto figures = Json::array();
    if (profile.ranks.empty()) return figures;
    const auto add = [&](const char* name, double value, const char* unit, const std::string& note) {
        figures.push_back({{"name", name}, {"value", value}, {"unit", unit}, {"note", note}});
    };
    const auto percent = [](const RankProfile& rank) { return rank.run > 0 ? 100 * rank.mpi / rank.run : 0; };
    const auto [least, most] =
        std::minmax_element(profile.ranks.begin(), profile.ranks.end(),
                            [&](const auto& a, const auto& b) { return percent(a) < percent(b); });
    add("Run time", profile.run_time, "seconds", "without MPI's start and end");
    add("In MPI", profile.mpi_share, "share",
        fmt::format("{:.0f}% to {:.0f}% over the ranks", percent(*least), percent(*most)));
    add("Load balance", profile.efficiency.load_balance, "share", "mean over most useful time");
    add("Communication efficiency", profile.efficiency.communication, "share",
        "most useful time over run time");
    add("Parallel efficiency", profile.efficiency.parallel, "share", "the product of those two");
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

}  // namespace

void add_profile(Json& job, const Profile& profile, PageSites& sites, std::size_t share) {
    job["figures"] = figures_of(profile);
    std::vector<std::string> headlines;
    for (const auto& highlight : profile.highlights) {
        const auto* place = highlight.site ? highlight.site->place() : nullptr;
        const bool named = place == nullptr || highlight.text.find(place->position()) != std::string::npos;
        headlines.push_back(named ? highlight.text
                                  : highlight.text + " (" + place_text(*highlight.site) + ")");
    }
    job["headlines"] = page_lines(headlines, 10);
    job["matrix"] = matrix_of(profile, share == 1 ? 128 : share <= 4 ? 64 : 32);
    const std::vector<Column> columns = {
        {"From", "size"}, {"Up to", "size"}, {"Messages", "count"}, {"Bytes", "bytes"}};
    job["sizes"] = Table("Message sizes", "", columns, 0).fill(profile.sizes, 65, [](const SizeClass& row) {
        return Json{row.least, row.most, row.messages, row.bytes};
    });

    Tables tables(sites, 600 / share);
    job["tables"] = {tables.calls("Call sites", "Call site", profile.call_sites, true),
                     tables.waits(profile.waits),
                     tables.calls("Functions", "Function", profile.functions, true),
                     tables.requests(profile.requests),
                     tables.calls("Regions", "Region", profile.regions, false),
                     tables.calls("Callbacks", "Callback", profile.callbacks, false),
                     tables.ranks(profile.ranks)};
}

}  // namespace mpitrace::analyzer
