#include "export/pairing.hpp"

#include "parallel/map_ranks.hpp"

namespace mpitrace::analyzer::timeline {
namespace {

using Range = Pairing::Range;

bool holds(const Range& range, std::uint64_t ordinal) {
    return range.first <= ordinal && ordinal < range.end;
}

void count(Range& range, std::uint64_t ordinal, bool in_window) {
    ++range.total;
    if (!in_window) return;
    range.first = std::min(range.first, ordinal);
    range.end = std::max(range.end, ordinal + 1);
}

struct Ranges {
    ChannelMap<Range> sent;
    ChannelMap<Range> received;
    ChannelMap<Range> collectives;
};

class RangeFinder : public TransferNumbering {
public:
    RangeFinder(const Archive& archive, Rank own, const Selection& selection)
        : TransferNumbering(archive, own), selection_(selection) {}
    Ranges ranges;

private:
    void numbered(const MessageEnd& end) override {
        if (!end.channel || !selection_.has(end.sent ? end.channel->receiver : end.channel->sender)) return;
        count((end.sent ? ranges.sent : ranges.received)[*end.channel], end.ordinal,
              selection_.covers(end.time));
    }
    void took_part(const Part& part) override {
        count(ranges.collectives[part.channel], part.ordinal, selection_.touches(part.start, part.end));
    }

    const Selection& selection_;
};

}  // namespace

void TransferNumbering::collective_begun(const Event& event, std::optional<std::uint64_t> request) {
    auto& part = request ? started_[*request] : blocking_[current_thread()].emplace_back();
    part.start = event.time;
    part.first_record = next_collective_record();
}

void TransferNumbering::collective_ended(const Event& event, const Collective& collective) {
    const auto record = next_collective_record();
    Part part{{}, 0, event.time, event.time, record, record};
    if (collective.request) {
        if (const auto started = started_.extract(*collective.request)) part = started.mapped();
    } else if (auto& open = blocking_[current_thread()]; !open.empty()) {
        part = open.back();
        open.pop_back();
    }
    const auto* comm = definitions().communicators.find(collective.comm);
    const auto owner = comm != nullptr && comm->group->self ? rank() : 0;
    part.channel = {collective.comm, owner, owner, collective.request ? 1U : 0U};
    part.ordinal = entered_[part.channel]++;
    part.end = event.time;
    part.last_record = record;
    took_part(part);
}

Pairing::Pairing(const Archive& archive, const Selection& selection) {
    const auto work = [&](Rank index) {
        RangeFinder finder(archive, selection.ranks[index], selection);
        finder.read();
        return std::move(finder.ranges);
    };
    std::uint64_t numbers = 1;
    const auto merge = [&](Rank /*index*/, const Ranges& ranges) {
        for (const auto& [channel, range] : ranges.sent) {
            messages_[channel].sent = range;
            messages_[channel].first_number = numbers;
            numbers += range.total;
        }
        for (const auto& [channel, range] : ranges.received) messages_[channel].received = range;
        for (const auto& [channel, range] : ranges.collectives) {
            auto& shared = collectives_.try_emplace(channel, range).first->second;
            shared.first = std::max(shared.first, range.first);
            shared.end = std::min(shared.end, range.end);
        }
    };
    map_ranks(static_cast<Rank>(selection.ranks.size()), "pairing messages", work, merge);
}

std::optional<std::uint64_t> Pairing::message(const MessageEnd& end) const {
    const auto found = end.channel ? messages_.find(*end.channel) : messages_.end();
    if (found == messages_.end()) return std::nullopt;
    const auto& [sent, received, first_number] = found->second;
    if (!holds(sent, end.ordinal) || !holds(received, end.ordinal)) return std::nullopt;
    return first_number + end.ordinal;
}

bool Pairing::lone(const MessageEnd& end) const {
    if (!end.channel) return true;
    const auto found = messages_.find(*end.channel);
    return end.sent && found != messages_.end() && end.ordinal >= found->second.received.total;
}

bool Pairing::has_collective(const Channel& channel, std::uint64_t ordinal) const {
    const auto found = collectives_.find(channel);
    return found != collectives_.end() && holds(found->second, ordinal);
}

}  // namespace mpitrace::analyzer::timeline
