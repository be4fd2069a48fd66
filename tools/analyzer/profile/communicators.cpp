#include "profile/communicators.hpp"

#include "trace/hash.hpp"

namespace mpitrace::analyzer {
namespace {

CommProfile described(CommId id, const Communicator& comm) {
    if (comm.group->self) return {comm.label(id), 1, ""};
    const auto ranks = comm.all_members();
    return {comm.label(id), ranks.size(), RankSet(ranks).text()};
}

}  // namespace

CommTotals& RankCommunicators::serve(const replay::Thread& thread, CommId comm) {
    if (latest_.second == nullptr || latest_.first != comm) {
        auto*& row = index_[trace::mix(0, comm)];
        if (row == nullptr) row = &rows_.emplace_back(comm, CommTotals()).second;
        latest_ = {comm, row};
    }
    if (!thread.calls.empty()) served_.claim(thread, latest_.second->time);
    return *latest_.second;
}

void RankCommunicators::add(CommId comm, replay::CallId starter, const CollectiveRecord& collective) {
    auto& row = collectives_[trace::mix(index_of(comm), starter.region)];
    row.comm = comm;
    row.function = starter.region;
    row.totals.add({1, collective.sent, collective.received});
}

void JobCommunicators::add(CommId comm, const CommTotals& totals) {
    auto& sum = rows_[comm];
    sum.messages.add(totals.messages);
    sum.accesses.add(totals.accesses);
    sum.time += totals.time;
}

void JobCommunicators::add(const RankCommunicators& rank) {
    for (const auto& [comm, totals] : rank.rows_) add(comm, totals);
    rank.collectives_.for_each([&](const auto& row) {
        collectives_[{row.comm, row.function}].add(row.totals);
    });
}

void JobCommunicators::merge(const JobCommunicators& other) {
    for (const auto& [comm, totals] : other.rows_) add(comm, totals);
    for (const auto& [key, totals] : other.collectives_) collectives_[key].add(totals);
}

void JobCommunicators::finish(const Definitions& definitions, Profile& profile) const {
    for (const auto& [id, totals] : rows_) {
        const auto* comm = definitions.communicators.find(id);
        if (comm == nullptr) continue;
        auto& row = profile.communicators.emplace_back(described(id, *comm));
        row.time = definitions.clock.seconds(totals.time);
        row.messages = totals.messages;
        row.accesses = totals.accesses;
        for (auto it = collectives_.lower_bound({id, RegionId{}});
             it != collectives_.end() && it->first.first == id; ++it) {
            const auto& [calls, sent, received] = it->second;
            row.collectives.add({calls, sent});
            profile.collectives.push_back({std::string(definitions.name_of(it->first.second)), row.name,
                                           row.size, calls, sent, received});
        }
    }
    std::ranges::stable_sort(profile.communicators, std::greater(), &CommProfile::time);
    std::ranges::stable_sort(profile.collectives, std::greater(), [](const CollectiveProfile& row) {
        return std::pair(row.sent + row.received, row.calls);
    });
}

}  // namespace mpitrace::analyzer
