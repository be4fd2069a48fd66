#include "check/rank_state.hpp"

#include <algorithm>

#include "check/growth.hpp"
#include "replay/replay.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

class StateBuilder {
public:
    StateBuilder(const Job& job, RankState& state) : job_(job), state_(state) {}

    void add(const OpenHandle& handle) {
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

    void finish(Summary summary) {
        add_sites(summary.sites);
        for (const auto& misuse : summary.misuses) {
            if ((misuse.flags & failure::fatal) != 0) state_.outcome.fatal_error = misuse.time;
        }
        for (const auto& call : summary.pending_calls) blockages_[call.thread].call = call;
        for (auto& [thread, blockage] : blockages_) {
            if (blockage.call.context != CallingContextId::none)
                state_.outcome.blockages.push_back(std::move(blockage));
        }
        state_.candidate_lists = std::move(summary.candidate_lists);
        state_.misuses = std::move(summary.misuses);
        state_.world_attributes = std::move(summary.world_attributes);
        state_.outcome.collectives_entered = std::move(summary.collectives_entered);
    }

private:
    Usage& usage_at(const SiteCounts& counts) {
        auto site = job_.sites.at(counts.context);
        const auto [entry, fresh] =
            state_.site_index.try_emplace({counts.kind, site.get()}, state_.sites.size());
        if (fresh) state_.sites.push_back({counts.kind, std::move(site), {}, counts.context});
        return state_.sites[entry->second].usage;
    }

    void add_sites(const std::vector<SiteCounts>& sites) {
        std::map<std::pair<HandleKind, CallingContextId>, std::uint64_t> made_at;
        for (const auto& counts : sites) {
            made_at[{counts.kind, counts.context}] = counts.made;
            // An unrolled loop gives one line several contexts.
            auto& usage = usage_at(counts);
            usage.made += counts.made;
            usage.open += counts.open;
            usage.peak = std::max({usage.peak, counts.peak.live, usage.open});
        }
        for (const auto& [key, group] : groups_) {
            const auto made = made_at[{std::get<HandleKind>(key), std::get<CallingContextId>(key)}];
            if (group.lowest_serial + group.count - 1 != made) state_.open[group.index].newest = false;
        }
        for (const auto* counts : piling_up(sites, job_.process(state_.rank).progress))
            usage_at(*counts).trend = Trend::growing;
        for (auto& [kind, site, usage, context] : state_.sites) {
            if (usage.trend == Trend::steady && usage.open > 1 && usage.open == usage.peak)
                usage.trend = Trend::accumulated;
        }
        add_ceilings(state_.sites, job_.archive.description().mpi);
    }

    /// The open handles of one calling context.
    struct ContextHandles {
        std::size_t index = 0;
        std::uint64_t count = 0;
        std::uint64_t lowest_serial = UINT64_MAX;
    };

    ContextHandles& group_of(const OpenHandle& handle) {
        const bool freed = handle.transfer.is(flag::freed);
        const auto [group, fresh] = groups_.try_emplace({handle.kind, handle.context, freed});
        if (fresh) {
            auto site = job_.sites.at(handle.context);
            const auto [entry, new_site] =
                open_.try_emplace({handle.kind, site.get(), freed}, state_.open.size());
            if (new_site) state_.open.push_back({handle.kind, std::move(site)});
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
    std::map<std::tuple<HandleKind, CallingContextId, bool>, ContextHandles> groups_;
    std::map<std::tuple<HandleKind, const CallStack*, bool>, std::size_t> open_;
    std::map<std::uint32_t, Blockage> blockages_;
};

RankState read_rank_state(const Job& job, Rank rank) {
    const auto& process = job.process(rank);
    RankState state;
    try {
        state.rank = rank;
        StateBuilder builder(job, state);
        builder.finish(
            read_summary(job.archive, rank, [&](const OpenHandle& handle) { builder.add(handle); }));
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

void serve_states(const Archive& archive, const std::string& /*terms*/, Processes& processes) {
    StackTable stacks{SourceRoot()};
    CallSites sites(archive.definitions(), stacks);
    processes.map_shared_ranks(archive.ranks(), "",
                               [&](Rank rank) {
                                   return pack(read_rank_state({archive, sites}, rank));
                               },
                               {});
}

RankState unpack_state(const Job& job, const std::string& bytes) {
    auto state = unpack<RankState>(bytes);
    for (auto& open : state.open) open.site = job.sites.at(open.examples.front().context);
    for (std::size_t index = 0; auto& used : state.sites) {
        used.site = job.sites.at(used.context);
        state.site_index.try_emplace({used.kind, used.site.get()}, index++);
    }
    return state;
}

}  // namespace

const HandleStep* OpenSite::find(Step step) const {
    const auto found = std::ranges::find(history, step, &HandleStep::step);
    return found == history.end() ? nullptr : &*found;
}

const Usage* RankState::usage_of(HandleKind kind, const CallSite& site) const {
    const auto found = site_index.find({kind, site.get()});
    return found == site_index.end() ? nullptr : &sites[found->second].usage;
}

void map_rank_states(const Job& job, const std::function<Merge(RankState)>& work) {
    replay::share_job<serve_states>(job.archive, {}, [&](Processes& processes) {
        const auto ranks = job.archive.ranks();
        if (processes.size() == 1)
            return map_in_order(ranks, "checking",
                                [&](Rank rank) { return work(read_rank_state(job, rank)); });
        processes.map_shared_ranks(
            ranks, "checking", [&](Rank rank) { return pack(read_rank_state(job, rank)); },
            [&](const std::string& bytes) { return work(unpack_state(job, bytes)); });
    });
}

}  // namespace mpitrace::analyzer
