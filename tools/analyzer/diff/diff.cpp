#include "diff/diff.hpp"

#include <algorithm>

#include "check/gate/identity.hpp"
#include "check/rules/checker.hpp"

namespace mpitrace::analyzer {
namespace {

/// Pairs rows although lines have moved. If a function of the program has as many lines that make some call
/// in one run as in the other, they are paired in order; if not, by their numbers.
class RowPairs {
public:
    Change& add(std::size_t side, std::string_view rule, const std::string& name, const CallSite& site,
                std::uint64_t count, double total) {
        // Calls inside a library share the user's frame, so all frames up to that one tell a row.
        std::vector<Place> places;
        Lines lines;
        for (auto index = site && site->place() != nullptr ? site->blamed + 1 : 0; index-- > 0;) {
            places.push_back(place_of(&site->frames[index]));
            lines.push_back(site->frames[index].line + site->frames[index].offset);
        }
        auto& row = groups_[{std::string(rule), name, places}].at(side)[lines];
        row.name = name;
        row.rule = rule;
        row.site = !row.site || row.site == site ? site : without_callers(*site);
        row.count.at(side) += count;
        row.total.at(side) += total;
        return row;
    }
    void add(std::size_t side, const std::vector<CallProfile>& rows) {
        for (const auto& row : rows)
            add(side, "", row.name, row.site, row.calls, row.total).outside_run = row.outside_run();
    }

    std::vector<Change> take() && {
        std::vector<Change> changes;
        for (auto& group : groups_) {
            auto& [before, after] = group.second;
            const bool in_order = before.size() == after.size();
            for (auto& [position, row] : after) {
                if (const auto old = in_order ? before.begin() : before.find(position); old != before.end()) {
                    row.count[0] = old->second.count[0];
                    row.total[0] = old->second.total[0];
                    before.erase(old);
                }
                changes.push_back(std::move(row));
            }
            for (auto& entry : before) changes.push_back(std::move(entry.second));
        }
        const auto growth = [](const Change& row) {
            return std::pair(row.slower(), static_cast<std::int64_t>(row.count[1] - row.count[0]));
        };
        std::ranges::stable_sort(changes, std::greater(), growth);
        return changes;
    }

private:
    using Lines = std::vector<std::uint64_t>;

    /// For a row that sums several callers, and must not be put down to one of them.
    static CallSite without_callers(CallStack site) {
        site.frames.resize(std::min(site.frames.size(), site.blamed + 1));
        return std::make_shared<const CallStack>(std::move(site));
    }

    std::map<std::tuple<std::string, std::string, std::vector<Place>>, std::array<std::map<Lines, Change>, 2>>
        groups_;
};

std::vector<Change> scaling_of(const Diff& diff, const Change& outside_mpi) {
    auto rows = diff.call_sites;
    rows.push_back(outside_mpi);
    std::erase_if(rows, [](const Change& row) { return row.outside_run || row.slower() <= 0; });
    std::ranges::stable_sort(rows, std::greater(), &Change::slower);
    return rows;
}

}  // namespace

std::string_view Change::fate() const {
    if (count[0] == count[1]) return "same";
    if (count[0] == 0 || count[1] == 0) return count[0] == 0 ? "new" : "gone";
    return count[1] > count[0] ? "more" : "fewer";
}

Diff diff_of(const std::array<std::vector<JobPath>, 2>& jobs, const SourceRoot& root) {
    Diff diff;
    StackTable stacks(root);
    RowPairs functions;
    RowPairs call_sites;
    RowPairs callbacks;
    RowPairs regions;
    RowPairs leaks;
    Change outside_mpi;
    outside_mpi.name = "outside MPI";
    for (std::size_t side = 0; side < 2; ++side) {
        Checker checker(stacks);
        auto& sums = diff.sides.at(side);
        for (const auto& job : jobs.at(side)) {
            const Archive archive(job, Archive::Foreign::accept);
            const auto profile = profile_of(archive, stacks);
            if (archive.foreign()) diff.leaks_compared = false;
            if (!archive.foreign()) checker.add(archive);
            sums.jobs.push_back(profile.job.name);
            sums.run_time += profile.run_time;
            sums.ranks += profile.size;
            sums.cost += profile.run_time * profile.size;
            for (const auto& rank : profile.ranks) {
                outside_mpi.total.at(side) += rank.useful();
                sums.mpi_time += rank.mpi;
                sums.waiting += rank.waiting;
            }
            for (const auto& caveat : profile.caveats)
                diff.caveats.push_back(profile.job.name + ": " + caveat);
            functions.add(side, profile.functions);
            call_sites.add(side, profile.call_sites);
            callbacks.add(side, profile.callbacks);
            regions.add(side, profile.regions);
        }
        const auto result = std::move(checker).finish();
        sums.whole = result.jobs.empty() || result.whole();
        if (!sums.whole) diff.leaks_compared = false;
        for (const auto& finding : result.findings) {
            if (finding.rule->is_leak())
                leaks.add(side, finding.rule->name, finding.site->call, finding.site, finding.count, 0);
        }
    }
    if (diff.leaks_compared) {
        diff.leaks = std::move(leaks).take();
    } else {
        diff.caveats.emplace_back(
            "Leaks are not compared: that needs two runs that mpitrace saw from start to end.");
    }
    diff.functions = std::move(functions).take();
    diff.call_sites = std::move(call_sites).take();
    diff.callbacks = std::move(callbacks).take();
    diff.regions = std::move(regions).take();
    if (diff.resized()) diff.scaling = scaling_of(diff, outside_mpi);
    return diff;
}

}  // namespace mpitrace::analyzer
