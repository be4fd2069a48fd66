#include "check/rules/message_evidence.hpp"

#include "parallel/map_ranks.hpp"

namespace mpitrace::analyzer {

class MessageEvidence::Reader : public ChannelVisitor {
public:
    Reader(const Job& job, Rank rank, RankPart& part)
        : ChannelVisitor(job.definitions(), rank), part_(part) {}

    /// Threads are read one after another, so only the sends of its own thread are known to precede a send.
    void begin_thread() { sent_by_thread_.clear(); }

    void sent(const Channel& channel, const Message& message, Ticks /*time*/) override {
        count(channel, &ChannelTraffic::sent);
        const auto position = part_.traffic.contains(channel) ? ++sent_by_thread_[channel] : 1;
        if (message.request) place(*message.request, position);
    }
    void received(const Channel& channel) override { count(channel, &ChannelTraffic::received); }

    void receive_posted(const Event& event, std::uint64_t request) override {
        ChannelVisitor::receive_posted(event, request);
        place(request, 1);
    }
    void receive(const Event& event, const Message& message) override {
        ChannelVisitor::receive(event, message);
        if (message.request) place(*message.request, 0);
    }
    void send_completed(const Event& /*event*/, std::uint64_t request) override { place(request, 0); }

private:
    void count(Channel channel, std::uint64_t ChannelTraffic::*side) {
        for (const auto tag : {channel.tag, any_tag}) {
            channel.tag = tag;
            if (const auto watched = part_.traffic.find(channel); watched != part_.traffic.end())
                ++(watched->second.*side);
        }
    }
    void place(std::uint64_t request, std::uint64_t position) {
        if (const auto watched = part_.positions.find(request); watched != part_.positions.end())
            watched->second = position;
    }

    RankPart& part_;
    std::map<Channel, std::uint64_t> sent_by_thread_;
};

void MessageEvidence::watch(const Channel& channel, Rank owner, std::optional<std::uint64_t> request) {
    ranks_[channel.sender].traffic[channel];
    ranks_[channel.receiver].traffic[channel];
    if (request) ranks_[owner].positions[*request];
}

void MessageEvidence::read(const Job& job) {
    const auto work = [&](Rank rank) -> std::optional<RankPart> {
        const auto watched = ranks_.find(rank);
        if (watched == ranks_.end()) return std::nullopt;
        auto part = watched->second;
        Reader reader(job, rank, part);
        for (const auto& thread : job.process(rank).threads) {
            reader.begin_thread();
            read_events(job.archive, thread, reader);
        }
        part.uncounted = std::move(reader.uncounted);
        return part;
    };
    map_ranks(job.archive.ranks(), "looking for a deadlock", work,
              [&](Rank rank, std::optional<RankPart> part) {
                  if (part) ranks_.at(rank) = std::move(*part);
              });
}

bool MessageEvidence::lacks_messages(const Channel& channel, std::uint64_t wanted) const {
    return ranks_.at(channel.sender).traffic.at(channel).sent <
           ranks_.at(channel.receiver).traffic.at(channel).received + wanted;
}

bool MessageEvidence::unreceived(const Job& job, const Channel& channel,
                                 std::optional<std::uint64_t> request) const {
    const auto& sender = ranks_.at(channel.sender);
    const auto& receiver = ranks_.at(channel.receiver);
    if (sender.uncounted.inexact || receiver.uncounted.inexact ||
        receiver.uncounted.unknown_receives.could_take(job.definitions(), channel.receiver, channel.comm,
                                                       channel.sender, channel.tag)) {
        return false;
    }
    const auto position = request ? sender.positions.at(*request) : sender.traffic.at(channel).sent;
    return receiver.traffic.at(channel).received < position;
}

bool MessageEvidence::active(Rank owner, std::uint64_t request) const {
    return ranks_.at(owner).positions.at(request) > 0;
}

}  // namespace mpitrace::analyzer
