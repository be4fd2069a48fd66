#include "check/rank_state.hpp"

#include <algorithm>

#include "check/growth.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

class StateBuilder : public SummaryVisitor {
public:
    StateBuilder(const Job& job, RankState& state) : job_(job), state_(state) {}

    void candidate(std::size_t list, CallingContextId site) override {
        if (list == state_.candidate_lists.size()) state_.candidate_lists.emplace_back();
        state_.candidate_lists[list].push_back(site);
    }

    void open_handle(const OpenHandle& handle) override {
        if (handle.transfer.is(flag::internal)) return;
        auto& group = group_of(handle);
        auto& open = state_.open[group.index];
        ++group.count;
        group.lowest_serial = std::min(group.lowest_serial, handle.serial);
        ++open.count;
        open.flags |= handle.transfer.flags;
        keep_earliest(open.examples, handle, Finding::most_examples);
        for (const auto& step : handle.history) add_step(open.history, step);
        if (const auto [list, length] = handle.candidates; length > 0)
            open.candidates[list] = std::max(open.candidates[list], length);
        note_outcome(handle);
    }

    void call_site(const SiteCounts& counts) override {
        made_[{counts.kind, counts.context}] = counts.made;
        auto site = job_.sites.at(counts.context);
        const auto [entry, fresh] =
            state_.site_index.try_emplace({counts.kind, site.get()}, state_.sites.size());
        if (fresh) state_.sites.push_back({counts.kind, std::move(site), {}});
        // An unrolled loop gives one line several contexts.
        auto& usage = state_.sites[entry->second].usage;
        usage.made += counts.made;
        usage.open += counts.open;
        usage.peak = std::max({usage.peak, counts.peak.live, usage.open});
        counts_.push_back(counts);
    }

    void misuse(const MisuseCount& misuse) override {
        state_.misuses.push_back(misuse);
        if ((misuse.flags & failure::fatal) != 0) state_.outcome.fatal_error = misuse.time;
    }
    void world_attribute(CallingContextId context) override { state_.world_attributes.push_back(context); }
    void pending_call(const PendingCall& call) override { blockages_[call.thread].call = call; }
    void collectives_entered(CommId comm, std::uint64_t count) override {
        state_.outcome.collectives_entered[comm] = count;
    }

    void finish() {
        for (const auto& [key, group] : groups_) {
            const auto made = made_[{std::get<HandleKind>(key), std::get<CallingContextId>(key)}];
            if (group.lowest_serial + group.count - 1 != made) state_.open[group.index].newest = false;
        }
        for (const auto* counts : piling_up(counts_, job_.process(state_.rank).progress)) {
            const auto index = state_.site_index.at({counts->kind, job_.sites.at(counts->context).get()});
            state_.sites[index].usage.trend = Trend::growing;
        }
        for (auto& [kind, site, usage] : state_.sites) {
            if (usage.trend == Trend::steady && usage.open > 1 && usage.open == usage.peak) {
                usage.trend = Trend::accumulated;
            }
        }
        add_ceilings(state_.sites, job_.archive.description().mpi);
        for (auto& entry : blockages_) {
            auto& blockage = entry.second;
            if (blockage.call.context == CallingContextId::none) continue;
            state_.outcome.blockages.push_back(std::move(blockage));
        }
    }

private:
    /// The open handles of one calling context.
    struct Group {
        std::size_t index = 0;
        std::uint64_t count = 0;
        std::uint64_t lowest_serial = UINT64_MAX;
    };

    Group& group_of(const OpenHandle& handle) {
        const bool freed = handle.transfer.is(flag::freed);
        const auto [group, fresh] = groups_.try_emplace({handle.kind, handle.context, freed});
        if (fresh) {
            auto site = job_.sites.at(handle.context);
            const auto [entry, new_site] =
                open_.try_emplace({handle.kind, site.get(), freed}, state_.open.size());
            if (new_site) state_.open.push_back({handle.kind, std::move(site), 0, 0, true, {}, {}, {}});
            group->second.index = entry->second;
        }
        return group->second;
    }

    static void keep_earliest(std::vector<OpenHandle>& kept, const OpenHandle& handle, std::size_t most) {
        const auto earlier = [](const OpenHandle& a, const OpenHandle& b) {
            return std::pair(a.made, a.id) < std::pair(b.made, b.id);
        };
        if (kept.size() == most && !earlier(handle, kept.back())) return;
        kept.insert(std::upper_bound(kept.begin(), kept.end(), handle, earlier), handle);
        if (kept.size() > most) kept.pop_back();
    }

    static void add_step(std::vector<HandleStep>& history, const HandleStep& step) {
        constexpr std::size_t most_of_one_step = 8;
        std::size_t alike = 0;
        for (auto& known : history) {
            if (known.step != step.step) continue;
            if (known.context == step.context) return void(known.times += step.times);
            ++alike;
        }
        if (alike < most_of_one_step) history.push_back(step);
    }

    void note_outcome(const OpenHandle& handle) {
        const auto& transfer = handle.transfer;
        if (transfer.operation == Operation::generalized) state_.outcome.has_generalized_request = true;
        if (handle.kind == HandleKind::request && handle.awaited_by) {
            auto& blockage = blockages_[*handle.awaited_by];
            ++blockage.request_count;
            keep_earliest(blockage.requests, handle, Blockage::most_requests);
        }
    }

    const Job& job_;
    RankState& state_;
    std::map<std::tuple<HandleKind, CallingContextId, bool>, Group> groups_;
    std::map<std::tuple<HandleKind, const CallStack*, bool>, std::size_t> open_;
    std::map<std::pair<HandleKind, CallingContextId>, std::uint64_t> made_;
    std::vector<SiteCounts> counts_;
    std::map<std::uint32_t, Blockage> blockages_;
};

}  // namespace

const HandleStep* OpenSite::find(Step step) const {
    const auto found =
        std::find_if(history.begin(), history.end(), [&](const auto& entry) { return entry.step == step; });
    return found == history.end() ? nullptr : &*found;
}

const Usage* RankState::usage_of(HandleKind kind, const CallSite& site) const {
    const auto found = site_index.find({kind, site.get()});
    return found == site_index.end() ? nullptr : &sites[found->second].usage;
}

RankState read_rank_state(const Job& job, Rank rank) {
    const auto& process = job.process(rank);
    RankState state;
    try {
        state.rank = rank;
        StateBuilder builder(job, state);
        read_summary(job.archive, rank, builder);
        builder.finish();
        state.outcome.readable = true;
    } catch (const trace::Error& error) {
        state = {};
        state.rank = rank;
        state.damage.emplace_back(error.what());
    }
    for (std::size_t thread = 1; thread < process.threads.size(); ++thread) {
        try {
            job.archive.verify(process.threads[thread]);
        } catch (const trace::Error& error) {
            state.damage.emplace_back(error.what());
        }
    }
    state.outcome.intact = state.damage.empty();
    const bool ended_early = process.ending != Ending::exited || process.world == WorldState::initialized;
    if (ended_early && state.outcome.intact && state.outcome.blockages.empty()) {
        state.outcome.last_call = read_last_call(job.archive, rank);
    }
    return state;
}

}  // namespace mpitrace::analyzer
