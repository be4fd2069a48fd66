// An even sample of messages, chosen by their names, so that a sender and its receiver choose alike.
#pragma once

#include <map>

#include "replay/message_numbering.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer::timeline {

class ArrowSample {
public:
    struct Ends {
        std::optional<MessageEnd> sent;
        std::optional<MessageEnd> received;
    };

    explicit ArrowSample(std::size_t budget) : budget_(budget) {}

    void add(const MessageEnd& end) {
        const auto name = trace::mix(Channel::Hash{}(*end.channel), end.ordinal);
        if (name > highest_) return;
        auto& ends = messages_[name];
        (end.sent ? ends.sent : ends.received) = end;
        while (messages_.size() > budget_) keep_up_to(highest_ / 2);
    }
    void merge(const ArrowSample& other) {
        keep_up_to(std::min(highest_, other.highest_));
        for (const auto& entry : other.messages_) {
            for (const auto& end : {entry.second.sent, entry.second.received}) {
                if (end) add(*end);
            }
        }
    }

    [[nodiscard]] const std::map<std::uint64_t, Ends>& messages() const { return messages_; }
    [[nodiscard]] std::uint64_t one_in() const { return UINT64_MAX / std::max<std::uint64_t>(highest_, 1); }

private:
    void keep_up_to(std::uint64_t highest) {
        highest_ = highest;
        messages_.erase(messages_.upper_bound(highest), messages_.end());
    }

    std::size_t budget_;
    std::uint64_t highest_ = UINT64_MAX;
    std::map<std::uint64_t, Ends> messages_;
};

}  // namespace mpitrace::analyzer::timeline
