#include "replay/message_numbering.hpp"

#include <utility>

#include "trace/hash.hpp"

namespace mpitrace::analyzer::timeline {
namespace {

// A receive's channel is known only at its end. One that stays posted this long loses its place in the
// order, so that a leaked one does not hold all later ones in memory.
constexpr std::size_t longest_queue = 1U << 16U;

}  // namespace

std::size_t Channel::Hash::operator()(const Channel& channel) const {
    return trace::mix(index_of(channel.comm), std::uint64_t{channel.sender} << 32U | channel.receiver,
                      channel.tag);
}

MessageNumbering::MessageNumbering(const Archive& archive, Rank rank) : archive_(archive), rank_(rank) {
    for (const auto& location : definitions().ranks.at(rank).threads)
        threads_.emplace(location.id, static_cast<std::uint32_t>(threads_.size()));
    records_.resize(threads_.size());
}

void MessageNumbering::thread(std::uint64_t location) { thread_ = threads_.at(location); }

void MessageNumbering::read() {
    read_rank_events_by_time(archive_, rank_, *this);
    for (thread_ = 0; thread_ < threads_.size(); ++thread_) thread_ended();
    number_receives(0);
    for (const auto& entry : sending_) numbered(entry.second);
}

MessageEnd MessageNumbering::end_at(const Event& event) {
    MessageEnd end;
    end.thread = thread_;
    end.time = event.time;
    end.first_record = end.last_record = next_record();
    return end;
}

void MessageNumbering::send(const Event& event, const Message& message) {
    auto end = end_at(event);
    end.sent = true;
    end.bytes = message.bytes;
    if (const auto receiver = definitions().rank_of(message.comm, rank_, message.peer)) {
        end.channel = Channel{message.comm, rank_, *receiver, message.tag};
        end.ordinal = sent_[*end.channel]++;
    }
    if (!message.request) return numbered(end);
    // A gap in the timeline may hide the completion of a persistent request's last start.
    const auto [entry, fresh] = sending_.try_emplace(*message.request, end);
    if (!fresh) numbered(std::exchange(entry->second, end));
}

void MessageNumbering::send_completed(const Event& /*event*/, std::uint64_t request) {
    const auto record = next_record();
    auto entry = sending_.extract(request);
    if (!entry) return;
    entry.mapped().last_record = record;
    numbered(entry.mapped());
}

void MessageNumbering::receive_posted(const Event& event, std::uint64_t request) {
    if (auto* earlier = take_posted(request)) earlier->over = true;
    places_[request] = dequeued_ + queue_.size();
    queue_.push_back({end_at(event)});
    number_receives(longest_queue);
}

MessageNumbering::Receive* MessageNumbering::take_posted(std::uint64_t request) {
    const auto place = places_.extract(request);
    return place && place.mapped() >= dequeued_ ? &queue_[place.mapped() - dequeued_] : nullptr;
}

void MessageNumbering::receive(const Event& event, const Message& message) {
    auto end = end_at(event);
    end.bytes = message.bytes;
    if (const auto sender = definitions().rank_of(message.comm, rank_, message.peer))
        end.channel = Channel{message.comm, *sender, rank_, message.tag};
    if (auto* posted = message.request ? take_posted(*message.request) : nullptr) {
        end.first_record = posted->end.first_record;
        *posted = {end, true};
    } else {
        queue_.push_back({end, true});
    }
    number_receives(longest_queue);
}

void MessageNumbering::cancelled(const Event& event, std::uint64_t request) {
    if (const auto sending = sending_.find(request); sending != sending_.end()) {
        if (const auto channel = std::exchange(sending->second.channel, std::nullopt)) --sent_[*channel];
        return send_completed(event, request);
    }
    const auto record = next_record();
    if (auto* posted = take_posted(request)) {
        posted->end.last_record = record;
        posted->over = true;
    }
}

void MessageNumbering::number_receives(std::size_t most_waiting) {
    while (!queue_.empty() && (queue_.front().over || queue_.size() > most_waiting)) {
        auto& end = queue_.front().end;
        if (end.channel) end.ordinal = received_[*end.channel]++;
        numbered(end);
        queue_.pop_front();
        ++dequeued_;
    }
}

}  // namespace mpitrace::analyzer::timeline
