#include "intercept/record/agreement.hpp"

#include "trace/hash.hpp"

namespace mpitrace::intercept {

// Only its first member is named, since Open MPI searches the communicator for each rank that it translates.
Agreement Agreement::on_group(Call& call, mpi::Comm comm, mpi::Group group) {
    const auto* value = call.values().find(HandleKind::group, value_of(group));
    if (value == nullptr || is_null(group) || call.context == nullptr || call.context->live == 0 ||
        call.context->remote_members > 0)
        return {};
    if (value->predefined) return on_number(0);  // MPI_GROUP_EMPTY
    const auto* holder = value->latest();
    if (holder == nullptr || holder->members() == 0) return {};
    const int first = 0;
    int leader = abi.undefined;
    int own = abi.undefined;
    HandleRoom<mpi::Group> all;
    PMPI(Comm_group)(comm, all.pointer());
    PMPI(Group_translate_ranks)(group, 1, &first, all.get(), &leader);
    PMPI(Group_free)(all.pointer());
    PMPI(Group_rank)(group, &own);
    if (leader == abi.undefined) return {};
    return {on_number(leader).digest, holder->members(), own == abi.undefined ? 0 : on_number(own).digest};
}

Agreement Agreement::on_grid(int dimensions, const int* lengths, const int* periodic, int reorder) {
    constexpr int most_dimensions = 32;
    if (dimensions > most_dimensions || (dimensions > 0 && (lengths == nullptr || periodic == nullptr)))
        return {};
    auto digest = trace::mix(0, dimensions, reorder != 0);
    for (int axis = 0; axis < dimensions; ++axis)
        digest = trace::mix(digest, lengths[axis], periodic[axis] != 0);
    return {digest | 1U};
}

Agreement Agreement::on_graph(const Call& call, int nodes, const int* degrees, int reorder) {
    if (degrees == nullptr || call.context == nullptr ||
        static_cast<std::uint32_t>(nodes) > call.context->members)
        return {};
    auto digest = trace::mix(0, nodes, reorder != 0);
    for (int node = 0; node < nodes; ++node) digest = trace::mix(digest, degrees[node]);
    return {digest | 1U};
}

}  // namespace mpitrace::intercept
