// Virtual topologies.
#include "intercept/checks/own_checks.hpp"

namespace mpitrace::intercept::checks {
namespace {

/// Returns whether the communicator is known to have it.
bool require_topology(const Arguments& call, int wanted) {
    if (call.context == nullptr || !call.context->topology) return false;
    if (call.context->topology == wanted) return true;
    const char* maker = wanted == abi.cart    ? "MPI_Cart_create"
                        : wanted == abi.graph ? "MPI_Graph_create"
                                              : "MPI_Dist_graph_create";
    call.reject(0, "the communicator", {"has no topology of the kind that ", maker, " gives"},
                "give the communicator which that call has made");
    return false;
}

void require_neighbours(const Arguments& call) {
    if (call.context == nullptr ||
        (call.context->topology != abi.undefined && call.context->remote_members == 0))
        return;
    call.reject(call.roles.find('c'), "the communicator", {"has no topology, and so no neighbours"},
                "give one from MPI_Cart_create or MPI_Dist_graph_create_adjacent");
}

void check_grid(const Arguments& call) {
    require_intra(call);
    if (call.context == nullptr || !check_length(call, 1)) return;
    static_cast<void>(call.ints(3, call.number(1)));
    std::int64_t ranks = 1;
    for (const int size : call.ints(2, call.number(1))) {
        if (size <= 0)
            return call.reject(2, "a size of the grid", {"is ", size},
                               "fill the sizes in first, as MPI_Dims_create does");
        if (ranks <= call.context->members) ranks *= size;
    }
    if (ranks <= call.context->members) return;
    call.reject(2, "the grid",
                {"needs ", ranks, " ranks or more, but the communicator has ", call.context->members},
                "make the grid fit the communicator, as MPI_Dims_create does");
}

void check_dimensions(const Arguments& call) {
    const auto ranks = call.number(0);
    if (ranks <= 0)
        return call.reject(0, "the number of ranks", {"is ", ranks}, "give the communicator's size");
    if (!check_length(call, 1)) return;
    auto left = ranks;
    bool has_free = false;
    for (const int size : call.ints(2, call.number(1))) {
        has_free = has_free || size == 0;
        left = size == 0 ? left : size > 0 && left % size == 0 ? left / size : 0;
    }
    if (left == 1 || (left > 0 && has_free) || call.pointer(2) == nullptr) return;
    call.reject(2, "the array of sizes", {"has entries that cannot make a grid of ", ranks, " ranks"},
                "set each size that MPI is to choose to 0, and the others to factors of that number");
}

void check_coordinates(const Arguments& call) {
    std::vector<int> sizes(call.context->sources / 2);
    auto periodic = sizes;
    auto own = sizes;
    const auto given = call.ints(1, std::ssize(sizes));
    if (given.empty()) return;
    PMPI(Cart_get)
    (handle_of<mpi::Comm>(call.words[0]), static_cast<int>(sizes.size()), sizes.data(), periodic.data(),
     own.data());
    for (std::size_t axis = 0; axis < given.size(); ++axis) {
        if (periodic[axis] != 0 || (given[axis] >= 0 && given[axis] < sizes[axis])) continue;
        return call.reject(1, "a coordinate",
                           {"is ", given[axis], " in dimension ", axis, ", which has ", sizes[axis],
                            " ranks and is not periodic"},
                           "stop at the edge, or use MPI_Cart_shift, which gives MPI_PROC_NULL there");
    }
}

void check_named_rank(const Arguments& call) {
    check_ranks(call, 1, std::array{static_cast<int>(call.number(1))}, call.context->members);
}

void check_on_grid(const Arguments& call) {
    if (!require_topology(call, abi.cart)) return;
    const std::int64_t dimensions = call.context->sources / 2;
    if (call.is({"Cart_rank"})) check_coordinates(call);
    if (call.is({"Cart_coords"})) check_named_rank(call);
    if (call.is({"Cart_shift"}) && (call.number(1) < 0 || call.number(1) >= dimensions))
        call.reject(1, "the direction",
                    {"is ", call.number(1), ", but the grid has ", dimensions, " dimensions"},
                    "count the dimensions from 0, in Fortran too");
}

void check_graph(const Arguments& call) {
    require_intra(call);
    const auto nodes = call.number(1);
    if (call.context == nullptr || !check_length(call, 1)) return;
    if (nodes > call.context->members)
        return call.reject(1, "the number of nodes",
                           {"is ", nodes, ", but the communicator has ", call.context->members, " ranks"},
                           "give no more nodes than ranks");
    const auto ends = call.ints(2, nodes);
    if (ends.empty()) return;
    if (ends.front() < 0 || !std::ranges::is_sorted(ends))
        return call.reject(2, "the index", {"falls, or is negative"},
                           "give for each node the number of edges up to and with its own");
    check_ranks(call, 3, call.ints(3, ends.back()), nodes);
}

void check_on_graph(const Arguments& call) {
    if (require_topology(call, abi.graph) && call.mentions("neighbors")) check_named_rank(call);
}

/// For a number of ranks, and the array after it.
void check_neighbours(const Arguments& call, std::size_t length) {
    if (call.context != nullptr && check_length(call, length))
        check_ranks(call, length + 1, call.ints(length + 1, call.number(length)), call.context->members,
                    true);
}

void check_adjacent(const Arguments& call) {
    require_intra(call);
    check_neighbours(call, 1);
    check_neighbours(call, 4);
}

void check_edges(const Arguments& call) {
    require_intra(call);
    check_neighbours(call, 1);
    std::int64_t edges = 0;
    for (const int degree : call.ints(3, call.number(1))) {
        if (degree < 0)
            return call.reject(3, "a degree", {"is negative: ", degree},
                               "give each source's number of edges");
        edges += degree;
    }
    if (call.context != nullptr) check_ranks(call, 4, call.ints(4, edges), call.context->members, true);
}

void check_on_distributed_graph(const Arguments& call) { require_topology(call, abi.dist_graph); }

}  // namespace

std::span<const OwnCheck> checks_of_topologies() {
    static constexpr auto checks = std::to_array<OwnCheck>({
        {"Cart_create", check_grid},
        {"Cart_map", check_grid},
        {"*Cart", check_on_grid},
        {"Dims_create", check_dimensions},
        {"Graph_create", check_graph},
        {"Graph_map", check_graph},
        {"*Graph", check_on_graph},
        {"Dist_graph_create", check_edges},
        {"Dist_graph_create_adjacent", check_adjacent},
        {"*Dist_graph_neighbors", check_on_distributed_graph},
        {"*eighbor_all", require_neighbours},
    });
    return checks;
}

}  // namespace mpitrace::intercept::checks
