#include "check/rules/operation_rule.hpp"

namespace mpitrace::analyzer {

class UnmatchedSends : public OperationRule {
public:
    explicit UnmatchedSends(const RuleContext& context) : OperationRule(context), ends_(context.ends) {}

    // The converter has already added up whether each send has its receive.
    [[nodiscard]] bool wants(Rank rank) const override {
        return !archive_.description().communication_complete && finished(rank);
    }

    void unpaired(const replay::Endpoint& send, replay::Unpaired why) override {
        if (send.kind != replay::Endpoint::Kind::send || why != replay::Unpaired::no_partner) return;
        if (!finished(send.rank) || !finished(send.peer)) return;
        offences_.add("unmatched-send", send, [] {
            return Explanation{
                "receive each message before MPI_Finalize; check the peer, tag and communicator on both "
                "sides"};
        });
    }

private:
    [[nodiscard]] bool finished(Rank rank) const {
        const auto& process = definitions_.ranks[rank];
        // MPICH 5 and MVAPICH end the job in MPI_Finalize if a message is left.
        const bool finalizes = ends_[rank].finalizes && ends_[rank].intact && process.problem.empty();
        return (finalizes || (process.whole() && process.world != WorldState::initialized)) &&
               process.timeline_gaps.empty();
    }

    const std::vector<RankEnd>& ends_;
};

template MakeOperationRule make_rule<UnmatchedSends>;

}  // namespace mpitrace::analyzer
