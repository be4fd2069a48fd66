#include "check/shared_states.hpp"

#include "replay/replay.hpp"

namespace mpitrace::analyzer {
namespace {

struct Reply {
    RankState state;
    std::vector<CallingContextId> contexts;  ///< One for each of `state.sites`.
};

/// Lists the members of each type that has to be taken apart. Structured bindings stop compiling when a type
/// gains a member, so none can be forgotten.
struct Members {
    static auto of(Reply& reply) {
        auto& [state, contexts] = reply;
        return std::tie(state, contexts);
    }
    // Sites are addresses in one process; `restore_sites` finds them again.
    static auto of(RankState& state) {
        auto& [rank, damage, open, candidate_lists, sites, site_index, misuses, world_attributes, outcome] =
            state;
        return std::tie(rank, damage, open, candidate_lists, sites, misuses, world_attributes, outcome);
    }
    static auto of(OpenSite& open) {
        auto& [kind, site, count, flags, newest, examples, history, candidates] = open;
        return std::tie(kind, count, flags, newest, examples, history, candidates);
    }
    static auto of(SiteUsage& used) {
        auto& [kind, site, usage] = used;
        return std::tie(kind, usage);
    }
    static auto of(Usage& usage) {
        auto& [made, open, peak, trend, ceiling, ceiling_text] = usage;
        return std::tie(made, open, peak, trend, ceiling, ceiling_text);
    }
    static auto of(OpenHandle& handle) {
        auto& [id, kind, context, made, thread, serial, size, awaited_by, transfer, history, candidates] =
            handle;
        return std::tie(id, kind, context, made, thread, serial, size, awaited_by, transfer, history,
                        candidates);
    }
    static auto of(RankOutcome& outcome) {
        auto& [readable, intact, blockages, generalized, collectives, last_call, fatal_error] = outcome;
        return std::tie(readable, intact, blockages, generalized, collectives, last_call, fatal_error);
    }
    static auto of(Blockage& blockage) {
        auto& [call, requests, request_count] = blockage;
        return std::tie(call, requests, request_count);
    }
};

/// Makes replies, in which a site is named by a calling context that gives it.
class Replier {
public:
    explicit Replier(const Job& job) : job_(job) {
        const auto& definitions = job.definitions();
        for (std::uint32_t id = 0; const auto* context = definitions.contexts.find(CallingContextId{id});
             ++id) {
            const auto* region = definitions.regions.find(context->region);
            if (region != nullptr && region->family != Family::frame)
                contexts_.try_emplace(job.sites.at(CallingContextId{id}).get(), CallingContextId{id});
        }
    }

    std::string operator()(Rank rank) const {
        Reply reply{read_rank_state(job_, rank), {}};
        for (const auto& used : reply.state.sites) {
            const auto found = contexts_.find(used.site.get());
            reply.contexts.push_back(found != contexts_.end() ? found->second : CallingContextId::none);
        }
        return pack<Members>(std::move(reply));
    }

private:
    const Job& job_;
    std::unordered_map<const CallStack*, CallingContextId> contexts_;
};

void restore_sites(const Job& job, Reply& reply) {
    auto& state = reply.state;
    for (auto& open : state.open) open.site = job.sites.at(open.examples.front().context);
    for (std::size_t index = 0; index < state.sites.size(); ++index) {
        auto& used = state.sites[index];
        used.site = job.sites.at(reply.contexts.at(index));
        state.site_index.try_emplace({used.kind, used.site.get()}, index);
    }
}

void serve_states(const Archive& archive, const std::string& /*terms*/, Processes& processes) {
    StackTable stacks{SourceRoot()};
    CallSites sites(archive.definitions(), stacks);
    const Job job{archive, sites};
    processes.serve_shared_ranks(archive.ranks(), Replier(job));
}

}  // namespace

void map_rank_states(const Job& job, const std::function<std::function<void()>(RankState)>& work) {
    const auto own = [&](Rank rank) { return work(read_rank_state(job, rank)); };
    const auto take = [&](Rank /*rank*/, const std::string& bytes) {
        auto reply = unpack<Reply, Members>(bytes);
        restore_sites(job, reply);
        return work(std::move(reply.state));
    };
    replay::share_job<serve_states>(job.archive, {}, [&](Processes& processes) {
        processes.map_shared_ranks(job.archive.ranks(), "checking", own, take);
    });
}

}  // namespace mpitrace::analyzer
