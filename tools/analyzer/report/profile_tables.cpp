// The tables of a profile, for every format.
#include "report/profile_report.hpp"

namespace mpitrace::analyzer {
namespace {

Table call_table(std::string_view key, std::string_view title, const std::vector<CallProfile>& rows, bool mpi,
                 bool sites) {
    using Row = CallProfile;
    const auto call = [](const Row& row) {
        return row.site ? row.site : std::make_shared<const CallStack>(CallStack{.call = row.name});
    };
    std::vector<ColumnOf<Row>> columns = {{mpi ? "call" : "name", mpi ? "call" : "name", Unit::call, call},
                                          {"calls", "calls", Unit::count, &Row::calls},
                                          {"total", "total", Unit::seconds, &Row::total},
                                          {"mean", "mean", Unit::seconds, &Row::mean},
                                          {"p50", "~p50", Unit::seconds, &Row::p50},
                                          {"p90", "~p90", Unit::seconds, &Row::p90},
                                          {"p99", "~p99", Unit::seconds, &Row::p99},
                                          {"max", "max", Unit::seconds, &Row::longest}};
    if (mpi) {
        columns.insert(columns.end(), {{"bytes", "bytes", Unit::bytes, &Row::bytes},
                                       {"sent", "", Unit::bytes, &Row::sent},
                                       {"received", "", Unit::bytes, &Row::received},
                                       {"moved", "", Unit::bytes, &Row::moved}});
    } else {
        columns.push_back({"in_mpi", "in MPI", Unit::seconds, &Row::in_mpi});
    }
    if (sites) columns.push_back({"", "where", Unit::site, &Row::site});
    return {key, title, rows, columns,
            mpi && !sites ? "Percentiles are within 6.25%, from a histogram. MPI_Init and MPI_Finalize are "
                            "outside the run time."
                          : ""};
}

template <class Row>
std::vector<ColumnOf<Row>> with_bounds(std::vector<ColumnOf<Row>> columns) {
    columns.insert(columns.end(), {{"after.call", "after", Unit::call, &Row::after},
                                   {"after.", "where", Unit::site, &Row::after},
                                   {"before.call", "before", Unit::call, &Row::before},
                                   {"before.", "where", Unit::site, &Row::before},
                                   {"within", "within", Unit::text, &Row::within}});
    return columns;
}

Table communicator_table(const std::vector<CommProfile>& rows) {
    using Row = CommProfile;
    const auto count = [](Volume Row::*kind) { return [kind](const Row& row) { return (row.*kind).count; }; };
    const auto bytes = [](Volume Row::*kind) { return [kind](const Row& row) { return (row.*kind).bytes; }; };
    return {"communicators",
            "Communicators",
            rows,
            {{"name", "name", Unit::text, &Row::name},
             {"size", "size", Unit::count, &Row::size},
             {"total", "time", Unit::seconds, &Row::time},
             {"messages", "messages", Unit::count, count(&Row::messages)},
             {"message_bytes", "bytes", Unit::bytes, bytes(&Row::messages)},
             {"collectives", "collectives", Unit::count, count(&Row::collectives)},
             {"collective_bytes", "bytes", Unit::bytes, bytes(&Row::collectives)},
             {"accesses", "one-sided", Unit::count, count(&Row::accesses)},
             {"access_bytes", "bytes", Unit::bytes, bytes(&Row::accesses)},
             {"members", "members", Unit::text, &Row::members}}};
}

}  // namespace

std::vector<Table> tables_of(const Profile& profile) {
    std::vector<Table> tables = {
        {"delays", "Delays", profile.delays,
         with_bounds<Delay>({{"rank", "rank", Unit::rank, &Delay::rank},
                             {"seconds", "made others wait", Unit::seconds, &Delay::seconds},
                             {"gain", "gain", Unit::seconds, &Delay::gain},
                             {"excess", "", Unit::change, &Delay::excess}}),
         "Where a rank's own work fell behind. Gain is an estimate of the run time that removing it would "
         "save."},
        {"other_causes",
         "Causes other than load",
         profile.hindrances,
         {{"kind", "kind", Unit::text,
           [](const auto& row) { return std::string(hindrance_names.at(index_of(row.kind))); }},
          {"rank", "rank", Unit::rank, &Hindrance::rank},
          {"gain", "gain", Unit::seconds, &Hindrance::gain},
          {"count", "count", Unit::count, &Hindrance::count},
          {"bytes", "bytes", Unit::bytes, &Hindrance::bytes},
          {"call", "call", Unit::call, &Hindrance::site},
          {"", "where", Unit::site, &Hindrance::site},
          {"text", "", Unit::text, &Hindrance::text},
          {"fix", "", Unit::text, &Hindrance::fix}}},
        {"critical_path",
         "Critical path",
         profile.critical_path,
         {{"rank", "rank", Unit::rank, &PathShare::rank},
          {"seconds", "time on it", Unit::seconds, &PathShare::seconds}}},
        {"stretches", "Your own code", profile.stretches,
         with_bounds<StretchProfile>({{"total", "total", Unit::seconds, &StretchProfile::total},
                                      {"ranks", "ranks", Unit::count, &StretchProfile::ranks},
                                      {"min", "min", Unit::seconds, &StretchProfile::least},
                                      {"mean", "mean", Unit::seconds, &StretchProfile::mean},
                                      {"max", "max", Unit::seconds, &StretchProfile::most},
                                      {"max_rank", "on rank", Unit::rank, &StretchProfile::most_rank},
                                      {"critical", "critical", Unit::seconds, &StretchProfile::critical}})},
        call_table("functions", "Functions", profile.functions, true, false),
        call_table("call_sites", "Call sites", profile.call_sites, true, true),
        {"waits",
         "Waiting",
         profile.waits,
         {{"kind", "kind", Unit::text, [](const auto& row) { return std::string(name_of(row.kind)); }},
          {"count", "times", Unit::count, &WaitProfile::count},
          {"total", "total", Unit::seconds, &WaitProfile::total},
          {"max", "max", Unit::seconds, &WaitProfile::longest},
          {"call", "waiting in", Unit::call, &WaitProfile::site},
          {"", "where", Unit::site, &WaitProfile::site},
          {"late_rank", "mostly for rank", Unit::rank, &WaitProfile::late_rank},
          {"late_rank_total", "its part", Unit::seconds, &WaitProfile::late_rank_total},
          {"late_call", "late in", Unit::call, &WaitProfile::late_site},
          {"late_", "where", Unit::site, &WaitProfile::late_site}}},
        {"requests",
         "Requests",
         profile.requests,
         {{"call", "made by", Unit::call, &RequestProfile::site},
          {"count", "requests", Unit::count, &RequestProfile::count},
          {"lifetime", "lifetime", Unit::seconds, &RequestProfile::lifetime},
          {"max", "max", Unit::seconds, &RequestProfile::longest},
          {"blocked", "blocked", Unit::seconds, &RequestProfile::blocked},
          {"overlapped", "overlapped", Unit::seconds, &RequestProfile::overlapped},
          {"stalled", "stalled", Unit::seconds, &RequestProfile::stalled},
          {"polls", "polls", Unit::count, &RequestProfile::polls},
          {"", "where", Unit::site, &RequestProfile::site}},
         "Overlapped is the part of their lifetime that was spent outside MPI, and in which they did not "
         "stall."},
        call_table("callbacks", "Callbacks", profile.callbacks, false, true),
        call_table("regions", "Regions", profile.regions, false, false),
        {"traffic",
         "Who sent to whom",
         profile.traffic,
         {{"from", "from", Unit::rank, &Traffic::from},
          {"to", "to", Unit::rank, &Traffic::to},
          {"messages", "messages", Unit::count, &Traffic::messages},
          {"bytes", "bytes", Unit::bytes, &Traffic::bytes}}},
        {"sizes",
         "Message sizes",
         profile.sizes,
         {{"least", "from bytes", Unit::size, &SizeClass::least},
          {"most", "to bytes", Unit::size, &SizeClass::most},
          {"messages", "messages", Unit::count, &SizeClass::messages},
          {"bytes", "together", Unit::bytes, &SizeClass::bytes}}},
        {"collectives",
         "Collectives",
         profile.collectives,
         {{"call", "call", Unit::text, &CollectiveProfile::call},
          {"communicator", "on", Unit::text, &CollectiveProfile::communicator},
          {"size", "size", Unit::count, &CollectiveProfile::size},
          {"calls", "calls", Unit::count, &CollectiveProfile::calls},
          {"sent", "given", Unit::bytes, &CollectiveProfile::sent},
          {"received", "taken", Unit::bytes, &CollectiveProfile::received}}},
        {"one_sided",
         "One-sided accesses",
         profile.one_sided,
         {{"from", "origin", Unit::rank, &Traffic::from},
          {"to", "target", Unit::rank, &Traffic::to},
          {"accesses", "accesses", Unit::count, &Traffic::messages},
          {"bytes", "bytes", Unit::bytes, &Traffic::bytes}}},
        communicator_table(profile.communicators),
        {"ranks",
         "Ranks",
         profile.ranks,
         {{"rank", "rank", Unit::rank, &RankProfile::rank},
          {"run", "run", Unit::seconds, &RankProfile::run},
          {"useful", "useful", Unit::seconds, &RankProfile::useful},
          {"mpi", "MPI", Unit::seconds, &RankProfile::mpi},
          {"mpi_share", "share", Unit::share, &RankProfile::mpi_share},
          {"waiting", "waiting", Unit::seconds, &RankProfile::waiting},
          {"caused", "made others wait", Unit::seconds, &RankProfile::caused},
          {"preempted", "without a core", Unit::seconds, &RankProfile::preempted}}}};
    const auto labels = std::make_shared<SiteLabels>(labels_of(profile));
    for (auto& table : tables) table.labels = labels;
    return tables;
}

}  // namespace mpitrace::analyzer
