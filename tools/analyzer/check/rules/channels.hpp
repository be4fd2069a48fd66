// Messages as MPI orders them: by sender, receiver, communicator and tag.
#pragma once

#include <compare>
#include <unordered_set>

#include "archive/events.hpp"
#include "check/rank_state.hpp"

namespace mpitrace::analyzer {

struct Channel {
    Rank sender = 0;
    Rank receiver = 0;
    CommId comm = CommId::none;
    std::int32_t tag = 0;

    auto operator<=>(const Channel&) const = default;
};

struct ChannelTraffic {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
};

/// Why a rank's counts of messages may not be the whole truth.
struct UncountedMessages {
    bool inexact = false;  ///< A send was cancelled, or a call failed and may have moved a message or not.
    PostedReceives unknown_receives;
};

/// Whether a rank's timeline has all its messages up to where it ended.
bool has_all_messages(const Process& process, const RankOutcome& outcome);

/// Visits one rank's messages by channel, and notes those that it cannot count.
class ChannelVisitor : public EventVisitor {
public:
    ChannelVisitor(const Definitions& definitions, Rank rank) : definitions_(definitions), rank_(rank) {}

    UncountedMessages uncounted;

    virtual void sent(const Channel& channel, const Message& message, Ticks time) = 0;
    virtual void received(const Channel& channel) = 0;

    void enter(const Event& event, RegionId region) override;
    void leave(const Event& event, RegionId region) override;
    void send(const Event& event, const Message& message) override;
    void receive_posted(const Event& event, std::uint64_t request) override;
    void receive(const Event& event, const Message& message) override;
    void cancelled(const Event& event, std::uint64_t request) override;
    void parameter(const Event& event, Parameter parameter, std::uint64_t value) override;

protected:
    /// The call that was entered last.
    [[nodiscard]] CallingContextId call() const { return call_; }

private:
    const Definitions& definitions_;
    Rank rank_;
    CallingContextId call_ = CallingContextId::none;
    std::unordered_set<std::uint64_t> receives_;  ///< Posted and not completed.
};

}  // namespace mpitrace::analyzer
