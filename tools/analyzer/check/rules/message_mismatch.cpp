// type-mismatch and message-truncated.
#include <fmt/core.h>

#include "check/rules/operation_rule.hpp"
#include "check/rules/payloads.hpp"

namespace mpitrace::analyzer {
namespace {

class MessageMismatch : public OperationRule {
public:
    using OperationRule::OperationRule;

    [[nodiscard]] bool wants(Rank rank) const override {
        const auto& process = archive_.definitions().ranks[rank];
        return can_be_compared(process) && process.timeline_gaps.empty();
    }
    void need(replay::Consumer::Needs& needs) const override { needs.arguments = true; }

    void message(const replay::Message& message) override {
        const auto& send = message.send;
        const auto& receive = message.receive;
        if (message.certainty != replay::Certainty::certain ||
            send.outcome == replay::Endpoint::Outcome::abandoned || !wants(send.rank) ||
            !wants(receive.rank)) {
            return;
        }
        const auto given = replay_.arguments_of(send);
        const auto posted = replay_.arguments_of(receive);
        if (given == nullptr || posted == nullptr) return;
        const auto sent = sent_side.whole(*given);
        const auto room = received_side.whole(*posted);
        const auto match = payloads_.compare(sent, room);
        if (match != trace::Match::different && match != trace::Match::longer) return;

        const bool types_differ = match == trace::Match::different;
        offences_.add(types_differ ? "type-mismatch" : "message-truncated", receive, [&] {
            return Explanation{
                types_differ
                    ? "give the send and the receive the same basic types, in the same order; if they are "
                      "not meant for each other, give them different tags"
                    : "give the receive room for the longest message, or ask for its length with "
                      "MPI_Probe and MPI_Get_count",
                {{fmt::format("rank {} sent {}", send.rank, payloads_.text(sent)), send.call.context},
                 {fmt::format("rank {} {} {}", receive.rank, types_differ ? "expected" : "had room for",
                              payloads_.text(room)),
                  receive.call.context}}};
        });
    }

private:
    Payloads payloads_{archive_.definitions()};
};

}  // namespace

std::unique_ptr<OperationRule> message_mismatch(const OperationRule::Context& context) {
    return std::make_unique<MessageMismatch>(context);
}

}  // namespace mpitrace::analyzer
