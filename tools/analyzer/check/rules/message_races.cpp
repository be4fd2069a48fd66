// A receive from any source races if a message that it did not take fits it, was left for a later receive or
// for none, and was sent by a rank that could not know that the receive had its own.
#include <fmt/core.h>

#include "check/rules/operation_rule.hpp"
#include "replay/precedence.hpp"

namespace mpitrace::analyzer {

using replay::Endpoint;

class MessageRaces : public OrderRule {
public:
    explicit MessageRaces(const RuleContext& context) : OrderRule(context), asked_for_(context.races) {}

    [[nodiscard]] bool wants(Rank rank) const override { return asked_for_ && OrderRule::wants(rank); }
    void need(replay::Consumer::Needs& needs) const override {
        OrderRule::need(needs);
        needs.precedence = true;
    }

    void begun(const Endpoint& receive) override {
        if (!receive.any_source || receive.peer == replay::no_rank) return;
        const auto& order = *replay_.precedence();
        // Of one site, the latest with each of two senders is enough: a message differs from one of them.
        auto& latest = wildcards_[key_of(receive)][receive.call.context];
        if (latest[0].receive.peer != receive.peer) latest[1] = latest[0];
        latest[0] = {receive, order.position_of(receive), order.end_of(receive)};
    }

    void message(const replay::Message& message) override {
        const auto* order = replay_.precedence();
        if (order == nullptr) return;
        note_sender(message.receive, message.send);
        compete(message.send, order->position_of(message.receive));
    }
    void probe(const Endpoint& probe, const Endpoint* send) override {
        if (replay_.precedence() != nullptr && send != nullptr) note_sender(probe, *send);
    }
    void unpaired(const Endpoint& send, replay::Unpaired why) override {
        if (replay_.precedence() != nullptr && send.kind == Endpoint::Kind::send &&
            (why == replay::Unpaired::no_partner || why == replay::Unpaired::miscounted)) {
            compete(send, replay::never);
        }
    }

private:
    struct Wildcard {
        Endpoint receive;
        replay::Position start = 0;
        replay::Position end = 0;
        CallingContextId sent_at = CallingContextId::none;
        replay::Position acknowledged = replay::never;  ///< On its sender, if the send was synchronous.
        bool raced = false;
    };
    using Key = std::tuple<Rank, CommId, std::int32_t>;  ///< With the tag as posted.

    [[nodiscard]] Key key_of(const Endpoint& receive) const {
        const auto posted = replay_.arguments_of(receive);
        return {receive.rank, receive.comm,
                posted != nullptr ? posted->attributes.get(Attribute::receive_tag, any_tag) : receive.tag};
    }

    void note_sender(const Endpoint& receive, const Endpoint& send) {
        if (!receive.any_source) return;
        for (auto& wildcard : wildcards_[key_of(receive)][receive.call.context]) {
            if (wildcard.receive.peer == replay::no_rank || wildcard.receive.number != receive.number)
                continue;
            wildcard.sent_at = send.call.context;
            if (send.is(trait::synchronous)) wildcard.acknowledged = replay_.precedence()->end_of(send);
        }
    }

    /// `taken_at` is the position of the receive that took the message.
    void compete(const Endpoint& send, replay::Position taken_at) {
        const auto& order = *replay_.precedence();
        if (!order.is_complete() || send.is(trait::partitioned)) return;
        const auto& known = order.at_start_of(send);
        for (const auto tag : {send.tag, any_tag}) {
            const auto sites = wildcards_.find({send.peer, send.comm, tag});
            if (sites == wildcards_.end()) continue;
            for (auto& site : sites->second) {
                for (auto& wildcard : site.second) {
                    const auto winner = wildcard.receive.peer;
                    if (winner != replay::no_rank && winner != send.rank && wildcard.start < taken_at &&
                        !known.has(send.peer, wildcard.end) && !known.has(winner, wildcard.acknowledged) &&
                        !std::exchange(wildcard.raced, true)) {
                        report(wildcard, send);
                    }
                }
            }
        }
    }

    void report(const Wildcard& wildcard, const Endpoint& rival) {
        const auto& receive = wildcard.receive;
        offences_.add("message-race", receive, [&] {
            return Explanation{
                "if it matters which comes first, name the source, or give the two messages different tags",
                {{fmt::format("rank {} matched the message of rank {}, tag {}", receive.rank, receive.peer,
                              receive.tag),
                  wildcard.sent_at},
                 {fmt::format("it could have matched that of rank {}, tag {}", rival.rank, rival.tag),
                  rival.call.context}},
                {},
                false};
        });
    }

    bool asked_for_;
    std::map<Key, std::map<CallingContextId, std::array<Wildcard, 2>>> wildcards_;
};

template MakeOperationRule make_rule<MessageRaces>;

}  // namespace mpitrace::analyzer
