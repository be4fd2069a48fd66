#include "intercept/record/neighbours.hpp"

namespace mpitrace::intercept {

void Sources::list(trace::EventWriter& events) const {
    if (context_ == nullptr || context_->sources == 0) return;
    const auto count = static_cast<int>(context_->sources);
    std::vector<int> sources(context_->sources, abi.proc_null);
    int topology = abi.undefined;
    PMPI(Topo_test)(comm_, &topology);
    if (topology == abi.cart) {
        for (std::size_t axis = 0; axis < sources.size() / 2; ++axis)
            PMPI(Cart_shift)(comm_, static_cast<int>(axis), 1, &sources[2 * axis], &sources[2 * axis + 1]);
    } else if (topology == abi.graph) {
        PMPI(Graph_neighbors)(comm_, static_cast<int>(context_->rank), count, sources.data());
    } else if (topology == abi.dist_graph) {
        // MPI_UNWEIGHTED differs between MPIs, and an array serves for a graph without weights too.
        std::vector<int> weights(context_->sources);
        std::vector<int> destinations(context_->destinations + 1);
        std::vector<int> their_weights(destinations.size());
        PMPI(Dist_graph_neighbors)
        (comm_, count, sources.data(), weights.data(), static_cast<int>(context_->destinations),
         destinations.data(), their_weights.data());
    }
    for (const int source : sources) {
        if (source >= 0) events.put(event::Members{source, 1});
    }
}

}  // namespace mpitrace::intercept
