#include "check/rules/wait_graph.hpp"

#include <algorithm>

namespace mpitrace::analyzer {

WaitGraph::Node WaitGraph::add(Needs needs) {
    nodes_.push_back({needs, {}});
    return nodes_.size() - 1;
}

std::vector<bool> WaitGraph::stuck_nodes() const {
    std::vector<std::vector<Node>> waiters(nodes_.size());
    std::vector<std::size_t> missing(nodes_.size());
    std::vector<Node> released;
    for (Node node = 0; node < nodes_.size(); ++node) {
        const auto& [needs, awaited] = nodes_[node];
        for (const auto other : awaited) waiters[other].push_back(node);
        missing[node] = needs == Needs::all ? awaited.size() : std::min<std::size_t>(awaited.size(), 1);
        if (missing[node] == 0) released.push_back(node);
    }
    std::vector<bool> stuck(nodes_.size(), true);
    while (!released.empty()) {
        const auto node = released.back();
        released.pop_back();
        stuck[node] = false;
        for (const auto waiter : waiters[node]) {
            if (missing[waiter] > 0 && --missing[waiter] == 0) released.push_back(waiter);
        }
    }
    return stuck;
}

std::vector<std::vector<WaitGraph::Node>> WaitGraph::deadlocks() const {
    const auto stuck = stuck_nodes();
    std::vector<bool> visited(nodes_.size());
    std::vector<std::vector<Node>> cycles;
    for (Node start = 0; start < nodes_.size(); ++start) {
        std::vector<Node> path;
        auto node = start;
        while (stuck[node] && !visited[node]) {
            visited[node] = true;
            path.push_back(node);
            const auto& awaited = nodes_[node].awaited;
            node = *std::find_if(awaited.begin(), awaited.end(), [&](Node other) { return stuck[other]; });
        }
        path.erase(path.begin(), std::find(path.begin(), path.end(), node));
        if (path.empty()) continue;
        std::rotate(path.begin(), std::min_element(path.begin(), path.end()), path.end());
        cycles.push_back(std::move(path));
    }
    return cycles;
}

}  // namespace mpitrace::analyzer
