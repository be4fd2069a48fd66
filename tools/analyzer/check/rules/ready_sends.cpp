#include <fmt/core.h>

#include "check/rules/operation_rule.hpp"
#include "check/rules/payloads.hpp"
#include "text/numbers.hpp"

namespace mpitrace::analyzer {

class ReadySends : public OperationRule {
public:
    using OperationRule::OperationRule;

    [[nodiscard]] bool wants(Rank rank) const override {
        return has_whole_timeline(definitions_.ranks[rank]);
    }

    // The ranks of a host read one clock. Those of two are only fitted to each other, which proves nothing.
    void message(const replay::Message& message) override {
        const auto& send = message.send;
        const auto& receive = message.receive;
        if (!send.is(trait::ready) || message.certainty != replay::Certainty::certain ||
            send.start >= receive.start || receive.is(trait::matched) || !wants(send.rank) ||
            !wants(receive.rank) ||
            definitions_.ranks[send.rank].host != definitions_.ranks[receive.rank].host) {
            return;
        }
        offences_.add("ready-send-early", send, [&] {
            const auto early = seconds_text(definitions_.clock.seconds(receive.start - send.start));
            return Explanation{
                "use a standard send, or have the receiver say that its receive is posted before this one "
                "starts",
                {{fmt::format("rank {} posted the receive {} later", receive.rank, early),
                  receive.call.context}}};
        });
    }
};

template MakeOperationRule make_rule<ReadySends>;

}  // namespace mpitrace::analyzer
