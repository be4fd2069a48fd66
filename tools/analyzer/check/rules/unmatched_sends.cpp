#include "check/rules/operation_rule.hpp"

namespace mpitrace::analyzer {

class UnmatchedSends : public OperationRule {
public:
    using OperationRule::OperationRule;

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
        return process.whole() && process.world != WorldState::initialized && process.timeline_gaps.empty();
    }
};

template MakeOperationRule make_rule<UnmatchedSends>;

}  // namespace mpitrace::analyzer
