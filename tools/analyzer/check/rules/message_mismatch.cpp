// type-mismatch and message-truncated.
#include <fmt/core.h>

#include <set>

#include "check/rules/operation_rule.hpp"
#include "check/rules/payloads.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {
namespace {

using replay::Endpoint;

bool is_misfit(trace::Match match) {
    return match == trace::Match::different || match == trace::Match::longer;
}

std::string_view rule_for(trace::Match match) {
    return match == trace::Match::different ? "type-mismatch" : "message-truncated";
}

/// Holds sends against receives.
class MessageComparison {
public:
    explicit MessageComparison(const RuleContext& context)
        : replay_(context.replay), offences_(context.offences), payloads_(context.archive.definitions()) {}

    bool disagree(const Endpoint& send, const Endpoint& receive) {
        const auto key =
            trace::mix(std::uint64_t{send.rank} << 32U | receive.rank, send.arguments, receive.arguments);
        auto& fitting = fitting_[key % fitting_.size()];
        if (fitting == key) return false;
        const auto given = replay_.arguments_of(send);
        const auto posted = replay_.arguments_of(receive);
        if (given == nullptr || posted == nullptr) return false;
        sent_ = sent_side.whole(*given);
        room_ = received_side.whole(*posted);
        if (is_misfit(match_ = payloads_.compare(sent_, room_))) return true;
        fitting = key;
        return false;
    }

    /// For the two that were compared last.
    void report(const Endpoint& send, const Endpoint& receive) {
        const bool types_differ = match_ == trace::Match::different;
        offences_.add(rule_for(match_), receive, [&] {
            return Explanation{
                types_differ
                    ? "give the send and the receive the same basic types, in the same order; if they are "
                      "not meant for each other, give them different tags"
                    : "give the receive room for the longest message, or ask for its length with "
                      "MPI_Probe and MPI_Get_count",
                {{fmt::format("rank {} sent {}", send.rank, payloads_.text(sent_)), send.call.context},
                 {fmt::format("rank {} {} {}", receive.rank, types_differ ? "expected" : "had room for",
                              payloads_.text(room_)),
                  receive.call.context}}};
        });
    }

private:
    const replay::Consumer& replay_;
    Offences& offences_;
    Payloads payloads_;
    std::array<std::uint64_t, 4096> fitting_{};  ///< Pairs of definitions that were found to agree.
    Payload sent_;
    Payload room_;
    trace::Match match_ = trace::Match::equal;
};

}  // namespace

class MessageMismatch : public OperationRule {
public:
    explicit MessageMismatch(const RuleContext& context) : OperationRule(context), messages_(context) {}

    [[nodiscard]] bool wants(Rank rank) const override {
        return has_whole_timeline(definitions_.ranks[rank]);
    }
    void need(replay::Consumer::Needs& needs) const override { needs.arguments = needs.windows = true; }

    void message(const replay::Message& message) override {
        const auto& [send, receive, certainty] = message;
        if (certainty == replay::Certainty::certain && send.outcome != Endpoint::Outcome::abandoned &&
            messages_.disagree(send, receive) && wants(send.rank) && wants(receive.rank)) {
            messages_.report(send, receive);
        }
    }

    /// An access moves its data as a message between its origin and its target would.
    void access(const Endpoint& access, const replay::WindowMemory* /*target*/) override {
        const auto arguments = replay_.arguments_of(access);
        if (arguments == nullptr || !arguments->attributes.has(Attribute::target_signature)) return;
        const auto target = target_of(*arguments);
        if (arguments->attributes.has(sent_side.signature))
            compare(access, {"origin", sent_side.each(*arguments)}, {"target", target});
        if (arguments->attributes.has(received_side.signature))
            compare(access, {"target", target}, {"origin", received_side.each(*arguments)});
    }

private:
    using Half = std::pair<std::string_view, Payload>;

    void compare(const Endpoint& access, const Half& from, const Half& to) {
        const auto match = payloads_.compare(from.second, to.second);
        if (!is_misfit(match)) return;
        offences_.add(rule_for(match), access, [&] {
            return Explanation{
                "make the counts and datatypes of the origin and the target describe the same data",
                {{fmt::format("rank {} moves {} at the {} into {} at the {}", access.rank,
                              payloads_.text(from.second), from.first, payloads_.text(to.second), to.first),
                  access.call.context}}};
        });
    }

    MessageComparison messages_;
    Payloads payloads_{definitions_};
};

/// A job that ends in a receive with a wildcard does not say which message that took. It is a finding if none
/// that it can have taken fits it.
class LastReceives : public OrderRule {
public:
    explicit LastReceives(const RuleContext& context) : OrderRule(context), messages_(context) {}

    [[nodiscard]] bool wants(Rank rank) const override {
        return OrderRule::wants(rank) && !archive_.description().communication_complete;
    }

    void message(const replay::Message& message) override {
        if (message.certainty != replay::Certainty::certain) unsure_.insert(message.receive.rank);
    }
    void unpaired(const Endpoint& end, replay::Unpaired why) override {
        if (why == replay::Unpaired::cancelled || end.is(trait::partitioned)) return;
        if (end.kind == Endpoint::Kind::send && end.peer != replay::no_rank &&
            !definitions_.ranks[end.peer].whole()) {
            sends_[end.peer].try_emplace({end.comm, end.rank, end.tag}, end);
        } else if (end.kind == Endpoint::Kind::receive && why == replay::Unpaired::partner_unknown) {
            // A later one gets what the first has left.
            if (end.outcome != Endpoint::Outcome::open) unsure_.insert(end.rank);
            receives_.try_emplace(end.rank, end);
        }
    }

    void joined() override {
        for (const auto& [rank, receive] : receives_) {
            const auto rivals = next_for(receive);
            const auto disagrees = [&, &own = receive](const auto& rival) {
                return messages_.disagree(*rival.second, own);
            };
            if (!unsure_.contains(rank) && !rivals.empty() && std::ranges::all_of(rivals, disagrees))
                messages_.report(*rivals.rbegin()->second, receive);
        }
    }

private:
    /// Of each sender, the first message that the receive fits.
    std::map<Rank, const Endpoint*> next_for(const Endpoint& receive) {
        const auto named = definitions_.rank_of(receive.comm, receive.rank, receive.named_peer);
        std::map<Rank, const Endpoint*> next;
        for (const auto& entry : sends_[receive.rank]) {
            const auto& send = entry.second;
            if (send.comm != receive.comm || (receive.tag != any_tag && receive.tag != send.tag) ||
                (receive.named_peer != any_peer && named != send.rank)) {
                continue;
            }
            auto& first = next[send.rank];
            if (first == nullptr || send.number < first->number) first = &send;
        }
        return next;
    }

    MessageComparison messages_;
    std::map<Rank, Endpoint> receives_;  ///< Each rank's first that never said what it took.
    /// By receiver, the first that is left on each channel.
    std::map<Rank, std::map<std::tuple<CommId, Rank, std::int32_t>, Endpoint>> sends_;
    std::set<Rank> unsure_;
};

template MakeOperationRule make_rule<MessageMismatch>;
template MakeOperationRule make_rule<LastReceives>;

}  // namespace mpitrace::analyzer
