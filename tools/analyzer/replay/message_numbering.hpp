// Gives both ends of a message the same name, though each rank is read by itself.
#pragma once

#include <deque>
#include <unordered_map>

#include "archive/events.hpp"

namespace mpitrace::analyzer::timeline {

/// Messages of one channel do not overtake each other.
struct Channel {
    CommId comm = CommId::none;
    Rank sender = 0;
    Rank receiver = 0;
    std::uint32_t tag = 0;

    bool operator==(const Channel&) const = default;
    struct Hash {
        std::size_t operator()(const Channel& channel) const;
    };
};
template <class Value>
using ChannelMap = std::unordered_map<Channel, Value, Channel::Hash>;

/// An event, by its thread and its number among that thread's events of some kinds.
struct Record {
    std::uint32_t thread = 0;
    std::uint64_t number = 0;
};

struct MessageEnd {
    /// Nothing if it was cancelled, or is a receive that never completed.
    std::optional<Channel> channel;
    std::uint64_t ordinal = 0;  ///< How many came before it on the channel.
    bool sent = false;
    std::uint32_t thread = 0;
    Ticks time = 0;  ///< The start of a send; the end of a receive.
    std::uint64_t bytes = 0;
    /// Its records, counting sends, receives, postings, completions and cancellations.
    Record first_record;
    Record last_record;
};

/// Numbers receives in the order of their posting, which is the order in which MPI matches them.
class MessageNumbering : public EventVisitor {
public:
    MessageNumbering(const Archive& archive, Rank rank);

    /// Visits the rank's events in the order of time. Throws trace::Error.
    void read();

    void thread(std::uint64_t location) final;
    void send(const Event& event, const Message& message) override;
    void send_completed(const Event& event, std::uint64_t request) final;
    void receive_posted(const Event& event, std::uint64_t request) final;
    void receive(const Event& event, const Message& message) override;
    void cancelled(const Event& event, std::uint64_t request) final;

protected:
    /// May come long after the message's records.
    virtual void numbered(const MessageEnd& end) = 0;
    /// Comes for each thread after the last event of the rank.
    virtual void thread_ended() {}

    [[nodiscard]] const Definitions& definitions() const { return archive_.definitions(); }
    [[nodiscard]] Rank rank() const { return rank_; }
    [[nodiscard]] std::uint32_t current_thread() const { return thread_; }
    [[nodiscard]] std::size_t thread_count() const { return threads_.size(); }

private:
    struct Receive {
        MessageEnd end;
        bool over = false;
    };

    Record next_record() { return {thread_, records_[thread_]++}; }
    MessageEnd end_at(const Event& event);
    /// Null unless that request is a receive that still has its place in the queue.
    Receive* take_posted(std::uint64_t request);
    void number_receives(std::size_t most_waiting);

    const Archive& archive_;
    Rank rank_;
    std::uint32_t thread_ = 0;
    std::unordered_map<std::uint64_t, std::uint32_t> threads_;  ///< By location.
    std::vector<std::uint64_t> records_;
    ChannelMap<std::uint64_t> sent_;
    ChannelMap<std::uint64_t> received_;
    std::unordered_map<std::uint64_t, MessageEnd> sending_;
    std::deque<Receive> queue_;
    std::uint64_t dequeued_ = 0;
    std::unordered_map<std::uint64_t, std::uint64_t> places_;
};

}  // namespace mpitrace::analyzer::timeline
