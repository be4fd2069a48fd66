#include "analyse/shared_states.hpp"

#include "analyse/wire.hpp"
#include "read/fold.hpp"

namespace mpitrace::analyzer {
namespace {

constexpr unsigned leader = 0;
Crew* the_crew = nullptr;

struct Request {
    std::string folder;  ///< Empty once the leader is done.
    std::string anchor;
    Rank ranks = 0;
};

struct Reply {
    std::string failure;
    RankState state;
    std::vector<ContextId> contexts;  ///< One for each of `state.sites`.
};

/// Lists the members of each type that has to be taken apart. Structured bindings stop compiling when a type
/// gains a member, so none can be forgotten.
struct Members {
    static auto of(Request& request) {
        auto& [folder, anchor, ranks] = request;
        return std::tie(folder, anchor, ranks);
    }
    static auto of(Reply& reply) {
        auto& [failure, state, contexts] = reply;
        return std::tie(failure, state, contexts);
    }
    // Sites are addresses in one process; `restore_sites` finds them again.
    static auto of(RankState& state) {
        auto& [rank, damage, open, sites, site_index, misuses, standing] = state;
        return std::tie(rank, damage, open, sites, misuses, standing);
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
    static auto of(Standing& standing) {
        auto& [readable, intact, blockages, posted, generalized, collectives, last_call] = standing;
        return std::tie(readable, intact, blockages, posted, generalized, collectives, last_call);
    }
    static auto of(Blockage& blockage) {
        auto& [call, requests, request_count] = blockage;
        return std::tie(call, requests, request_count);
    }
    static auto of(PostedReceives& posted) { return posted.members(); }
};

/// Makes replies, in which a site is named by a calling context that gives it.
class Replier {
public:
    explicit Replier(const Job& job) : job_(job) {
        const auto& definitions = job.definitions();
        for (std::uint32_t id = 0; const auto* context = definitions.contexts.find(ContextId{id}); ++id) {
            const auto* region = definitions.regions.find(context->region);
            if (region != nullptr && region->family != Family::frame)
                contexts_.try_emplace(job.sites.at(ContextId{id}).get(), ContextId{id});
        }
    }

    std::string operator()(Rank rank) const {
        Reply reply{{}, read_rank_state(job_, rank), {}};
        for (const auto& used : reply.state.sites) {
            const auto found = contexts_.find(used.site.get());
            reply.contexts.push_back(found != contexts_.end() ? found->second : ContextId::none);
        }
        return pack<Members>(std::move(reply));
    }

private:
    const Job& job_;
    std::unordered_map<const CallStack*, ContextId> contexts_;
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

void ask_all(Crew& crew, const Request& request) {
    for (unsigned process = 1; process < crew.size(); ++process) crew.send(process, pack<Members>(request));
}

/// Sends one reply for each of this process's ranks, whatever happens.
void answer(Crew& crew, const Request& request) {
    const auto processes = crew.size();
    const auto first = crew.own_number();
    const Rank share = (request.ranks + processes - 1 - first) / processes;
    Rank sent = 0;
    try {
        const Archive archive({request.folder, request.anchor}, Archive::Foreign::refuse);
        StackTable stacks{SourceRoot()};
        Sites sites(archive.definitions(), stacks);
        const Job job{archive, sites};
        const Replier reply_for(job);
        fold_ranks(
            share, "", [&](Rank turn) { return reply_for(first + turn * processes); },
            [&](Rank /*turn*/, const std::string& reply) {
                crew.send(leader, reply);
                ++sent;
            });
    } catch (const std::exception& error) {
        const auto reply = pack<Members>(
            Reply{"process " + std::to_string(first) + " of the analyzer: " + error.what(), {}, {}});
        for (; sent < share; ++sent) crew.send(leader, reply);
    }
}

}  // namespace

int work_as(Crew& crew, const std::function<int()>& command) {
    if (crew.own_number() == leader) {
        the_crew = &crew;
        const int status = command();
        the_crew = nullptr;
        ask_all(crew, {});
        return status;
    }
    while (true) {
        const auto request = unpack<Members, Request>(crew.receive(leader));
        if (request.folder.empty()) return 0;
        answer(crew, request);
    }
}

SharedStates::SharedStates(const Job& job) : job_(job) {
    // The archive of an unfinished job can be in a temporary folder, which other hosts may not see.
    if (the_crew == nullptr || job.archive.origin() != Archive::Origin::finished) return;
    const auto anchor = std::filesystem::absolute(job.archive.anchor());
    ask_all(*the_crew, {anchor.parent_path(), anchor.filename(), job.archive.ranks()});
    processes_ = the_crew->size();
}

SharedStates::~SharedStates() {
    for (; next_ < job_.archive.ranks(); ++next_) {
        if (!is_own(next_)) the_crew->receive(next_ % processes_);
    }
}

RankState SharedStates::receive(Rank rank) {
    next_ = rank + 1;
    auto reply = unpack<Members, Reply>(the_crew->receive(rank % processes_));
    if (!reply.failure.empty()) throw std::runtime_error(reply.failure);
    restore_sites(job_, reply);
    return std::move(reply.state);
}

}  // namespace mpitrace::analyzer
