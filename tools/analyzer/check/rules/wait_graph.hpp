#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace mpitrace::analyzer {

/// What waits for what. A node that waits for nothing can go on.
class WaitGraph {
public:
    using Node = std::size_t;
    enum class Needs : std::uint8_t {
        all,  ///< It is stuck if one of those that it waits for is.
        any,  ///< It is stuck only if all of them are.
    };

    /// Nodes are numbered from 0.
    Node add(Needs needs);
    void wait_for(Node waiter, Node awaited) { nodes_[waiter].awaited.push_back(awaited); }

    /// Cycles of nodes that can never go on, each from its lowest node. Every stuck node leads to one of
    /// them. Takes linear time.
    [[nodiscard]] std::vector<std::vector<Node>> deadlocks() const;

private:
    struct Entry {
        Needs needs;
        std::vector<Node> awaited;
    };

    [[nodiscard]] std::vector<bool> stuck_nodes() const;

    std::vector<Entry> nodes_;
};

}  // namespace mpitrace::analyzer
