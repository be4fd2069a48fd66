#include "check/rules/message_evidence.hpp"

#include "replay/replay.hpp"

namespace mpitrace::analyzer {

using replay::Endpoint;

class MessageEvidence::Reader : public replay::Consumer {
public:
    using Terms = MessageEvidence;

    Reader(const Archive& /*archive*/, Terms watched) : result(std::move(watched)) {
        for (const auto& entry : result.surplus_) ranks_.insert({entry.first.sender, entry.first.receiver});
    }

    MessageEvidence result;

    [[nodiscard]] Needs needs() const override { return {"looking for a deadlock"}; }
    [[nodiscard]] Interest interest_in(Rank rank) const override {
        return ranks_.contains(rank) ? Interest::operations : Interest::none;
    }

    void message(const replay::Message& message) override {
        if (message.receive.completed()) return;
        count(message.send, message.send.rank, message.receive.rank, 1);
        note_open(message.receive);
    }

    void unpaired(const Endpoint& end, replay::Unpaired why) override {
        if (why == replay::Unpaired::cancelled) return;
        if (end.kind == Endpoint::Kind::receive) {
            end.completed() ? count(end, end.peer, end.rank, -1) : note_open(end);
        } else if (end.kind == Endpoint::Kind::send) {
            count(end, end.rank, end.peer, 1);
            // Which of several threads' sends was left is not known.
            if (why == replay::Unpaired::no_partner && end.outcome == Endpoint::Outcome::open &&
                !end.contested)
                result.unreceived_.emplace(end.rank, end.request);
        }
    }

private:
    void count(const Endpoint& end, Rank sender, Rank receiver, int messages) {
        for (const auto tag : {end.tag, any_tag}) {
            const auto watched = result.surplus_.find({sender, receiver, end.comm, tag});
            if (watched != result.surplus_.end()) watched->second += messages;
        }
    }
    void note_open(const Endpoint& receive) {
        if (receive.outcome == Endpoint::Outcome::open)
            result.open_receives_.emplace(receive.rank, receive.request);
    }

    std::set<Rank> ranks_;
};

void MessageEvidence::read(const Archive& archive) { *this = replay::analyse<Reader>(archive, *this); }

void MessageEvidence::merge(MessageEvidence other) {
    for (const auto& [channel, messages] : other.surplus_) surplus_[channel] += messages;
    unreceived_.merge(other.unreceived_);
    open_receives_.merge(other.open_receives_);
}

}  // namespace mpitrace::analyzer
