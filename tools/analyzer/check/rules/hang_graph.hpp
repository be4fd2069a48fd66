// A deadlock is proven by a set of ranks, each blocked until another of the set does something that it has
// not done. The ranks need not have been seen at the same moment: the first of them to go on would have
// needed an action that is in the trace.
#pragma once

#include "check/rules/standstill.hpp"
#include "check/rules/wait_graph.hpp"

namespace mpitrace::analyzer {

class HangGraph {
public:
    enum class Aim : std::uint8_t {
        proof,         ///< An edge that may not hold is left out, so that a cycle is a proof.
        likely_cycle,  ///< It is drawn, and the reason for doubt is noted.
    };
    struct Step {
        const BlockedThread* thread;
        const Need* need;
    };
    /// Each step waits for the next.
    struct Cycle {
        std::vector<Step> steps;
        std::vector<std::string> doubts;
    };

    HangGraph(const Standstill& hang, Aim aim);

    [[nodiscard]] std::vector<Cycle> cycles() const;

private:
    /// Whether a need is known to be unmet because its call has gone on waiting.
    enum class Waited : std::uint8_t { no, perhaps, yes };
    using Node = WaitGraph::Node;
    using Needs = WaitGraph::Needs;
    using Gathering = std::tuple<const void*, std::uint64_t, std::string>;

    /// Whether to draw an edge from `node` though `doubt`, which follows "rank 3 ", says that it may not
    /// hold.
    bool despite(Node node, Rank rank, std::string_view doubt);
    bool has_waited(Waited waited, Node node, Rank rank, std::string_view doubt);
    void add_rank(Rank rank);
    void add_thread(Node node, const BlockedThread& thread);
    Node add_need(const Step& step, Waited waited);
    void add_receive(Node node, const Need& need);
    void add_send(Node node, const Need& need, Waited waited);
    void add_collective(Node node, const Need& need);
    void add_absence(Node node, const Need& need, Waited waited);
    bool knows_messages(Node node, Rank rank);
    [[nodiscard]] bool stays_away(Rank member, const Need& need) const;
    /// One node for all who wait at the same place keeps the graph linear in the ranks. `fill` draws its
    /// edges.
    template <class Fill>
    Node gathering(Gathering place, Needs needs, const Fill& fill);

    const Job& job_;
    const std::vector<RankOutcome>& outcomes_;
    const std::vector<BlockedRank>& ranks_;
    const HangEvidence& evidence_;
    Aim aim_;
    WaitGraph graph_;  ///< Its first nodes are the ranks, which are stuck if they will never act again.
    Node not_finalizing_ = 0;
    std::map<Node, Step> steps_;
    std::map<Node, std::string> doubts_;
    std::map<Gathering, Node> gatherings_;
    std::map<Channel, std::uint64_t> receives_;  ///< How many messages the current call needs.
};

}  // namespace mpitrace::analyzer
