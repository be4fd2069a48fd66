#include "intercept/record/communicators.hpp"

#include <algorithm>
#include <numeric>

#include "trace/hash.hpp"

namespace mpitrace::intercept {
namespace {

using trace::ContextId;
using trace::mix;

class Group {
public:
    Group(mpi::MPI_Comm_group_* getter, mpi::Comm comm) { getter(comm, group_.pointer()); }
    /// All ranks of the job.
    explicit Group(Rank& rank) {
        if (rank.recorder.world() == WorldState::initialized) {
            PMPI(Comm_group)(abi.comm_world, group_.pointer());
        } else if (const auto session = rank.contexts.any_session()) {
            PMPI(Group_from_session_pset)(handle_of<mpi::Session>(*session), "mpi://WORLD", group_.pointer());
        }
    }
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group() {
        if (!is_null(group_.get())) PMPI(Group_free)(group_.pointer());
    }

    /// The ranks in the job of the first `count` members; empty if one is not of this job.
    [[nodiscard]] std::vector<int> first_in(const Group& world, std::uint32_t count) const {
        // AMPI gives no group for an inter-communicator.
        if (is_null(world.group_.get()) || is_null(group_.get())) return {};
        std::vector<int> own(count);
        std::vector<int> ranks(count);
        std::iota(own.begin(), own.end(), 0);
        PMPI(Group_translate_ranks)
        (group_.get(), static_cast<int>(count), own.data(), world.group_.get(), ranks.data());
        if (std::find(ranks.begin(), ranks.end(), abi.undefined) != ranks.end()) ranks.clear();
        return ranks;
    }

private:
    HandleRoom<mpi::Group> group_;
};

template <class Query>
std::uint32_t ask(Query query, mpi::Comm comm) {
    int answer = 0;
    query(comm, &answer);
    return static_cast<std::uint32_t>(answer);
}

void describe_topology(mpi::Comm comm, Context& context) {
    const auto topology = static_cast<int>(ask(PMPI(Topo_test), comm));
    context.topology = topology;
    int sources = 0;
    int destinations = 0;
    if (topology == abi.cart) {
        const auto dimensions = ask(PMPI(Cartdim_get), comm);
        sources = destinations = static_cast<int>(2 * dimensions);
        for (unsigned axis = 0; axis < std::min(dimensions, 32U); ++axis) {
            int below = 0;
            int above = 0;
            PMPI(Cart_shift)(comm, static_cast<int>(axis), 1, &below, &above);
            const std::uint64_t absent =
                (below == abi.proc_null ? 1U : 0U) | (above == abi.proc_null ? 2U : 0U);
            context.absent_neighbours |= absent << (2 * axis);
        }
    } else if (topology == abi.graph) {
        PMPI(Graph_neighbors_count)(comm, static_cast<int>(context.rank), &sources);
        destinations = sources;
    } else if (topology == abi.dist_graph) {
        int weighted = 0;
        PMPI(Dist_graph_neighbors_count)(comm, &sources, &destinations, &weighted);
    }
    context.sources = static_cast<std::uint32_t>(sources);
    context.destinations = static_cast<std::uint32_t>(destinations);
}

/// Its key is a hash of its members: of each group's first alone, unless `all_members`, since Open MPI
/// searches the job for each rank that it translates.
std::optional<Context> describe(Rank& own, mpi::Comm comm, const Context* parent, bool all_members) {
    Context context;
    context.parent = id_of(parent);
    context.rank = ask(PMPI(Comm_rank), comm);
    context.members = ask(PMPI(Comm_size), comm);
    const Group world(own);
    std::vector<int> local = Group(PMPI(Comm_group), comm).first_in(world, all_members ? context.members : 1);
    std::vector<int> remote;
    if (local.empty()) return std::nullopt;
    if (ask(PMPI(Comm_test_inter), comm) != 0) {
        context.remote_members = ask(PMPI(Comm_remote_size), comm);
        remote =
            Group(PMPI(Comm_remote_group), comm).first_in(world, all_members ? context.remote_members : 1);
        if (remote.empty()) return std::nullopt;
        context.side = local.front() > remote.front() ? 1 : 0;
        if (context.side == 1) std::swap(local, remote);
    } else {
        describe_topology(comm, context);
    }
    context.key = local.size();
    for (const auto* group : {&local, &remote}) {
        for (const int rank : *group) context.key = mix(context.key, rank);
    }
    return context;
}

}  // namespace

void define_world(Rank& own, std::uint32_t rank, std::uint32_t ranks) {
    Context world;
    world.id = ContextId::world;
    world.key = 1;
    world.rank = rank;
    world.members = ranks;
    world.topology = abi.undefined;
    own.values.get(HandleKind::comm, value_of(abi.comm_world)).context = own.contexts.add(world);
    Context self;
    self.id = ContextId::self;
    self.key = mix(2, rank);
    self.members = 1;
    self.topology = abi.undefined;
    own.values.get(HandleKind::comm, value_of(abi.comm_self)).context = own.contexts.add(self);
}

std::uint64_t next_child_key(Call& call) {
    return call.context != nullptr ? mix(call.context->key, trace::increment(call.context->children)) : 0;
}

Context* define_child(Call& call, mpi::Comm made, std::uint64_t key) {
    if (call.context == nullptr || is_null(made)) return nullptr;
    auto context = describe(call.rank(), made, call.context, false);
    if (!context) return nullptr;
    context->key = mix(key, context->key);
    return call.rank().contexts.add(*context);
}

Context* define_like_parent(Call& call, HandleKind kind, std::uint64_t key) {
    if (call.context == nullptr) return nullptr;
    const auto& parent = *call.context;
    Context context;
    context.kind = kind;
    context.key = key;
    context.parent = parent.id;
    context.like_parent = 1;
    context.rank = parent.rank;
    context.members = parent.members;
    context.remote_members = parent.remote_members;
    context.side = parent.side;
    context.topology = parent.topology;
    context.sources = parent.sources;
    context.destinations = parent.destinations;
    context.absent_neighbours = parent.absent_neighbours;
    return call.rank().contexts.add(context);
}

Context* define_by_members(Call& call, mpi::Comm made, const Context* parent, std::uint64_t tag) {
    if (is_null(made)) return nullptr;
    auto context = describe(call.rank(), made, parent, true);
    if (!context) return nullptr;
    const auto members = mix(context->key, tag, parent != nullptr ? parent->key : 0);
    context->key = mix(members, call.rank().contexts.count_with(members));
    return call.rank().contexts.add(*context);
}

void create_context(Call& call, const Variable& made, Context* context, std::uint32_t flags) {
    Origin origin;
    origin.flags = flags;
    origin.own_context = context;
    origin.transfer.context = made.kind == HandleKind::comm ? id_of(context) : id_of(call.context);
    const auto* holder = create(call, made, origin);
    if (holder != nullptr) holder->held->context = context;
}

}  // namespace mpitrace::intercept
