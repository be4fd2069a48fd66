// An even sample of messages, which does not depend on the order in which they come.
#pragma once

#include <map>

#include "replay/operations.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer::timeline {

class ArrowSample {
public:
    using Ends = std::pair<replay::Endpoint, replay::Endpoint>;

    explicit ArrowSample(std::size_t budget) : budget_(budget) {}

    void add(const replay::Message& message) {
        const auto name = trace::mix(message.send.rank, message.send.number);
        if (name > highest_) return;
        messages_[name] = {message.send, message.receive};
        while (messages_.size() > budget_)
            messages_.erase(messages_.upper_bound(highest_ /= 2), messages_.end());
    }

    [[nodiscard]] const std::map<std::uint64_t, Ends>& messages() const { return messages_; }
    [[nodiscard]] std::uint64_t one_in() const { return UINT64_MAX / std::max<std::uint64_t>(highest_, 1); }

private:
    std::size_t budget_;
    std::uint64_t highest_ = UINT64_MAX;
    std::map<std::uint64_t, Ends> messages_;
};

}  // namespace mpitrace::analyzer::timeline
