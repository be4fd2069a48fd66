// Follows the calls that a thread is in, and the handles that they make.
#pragma once

#include <unordered_map>
#include <vector>

#include "replay/message_numbering.hpp"

namespace mpitrace::analyzer::timeline {

struct CallId {
    RegionId region = RegionId::none;
    CallingContextId context = CallingContextId::none;

    [[nodiscard]] std::uint64_t key() const { return index_of(region) << 32U | index_of(context); }
};

struct OpenCall {
    CallId id;
    Family family = Family::region;
    Ticks start = 0;
    std::uint64_t calls = 1;  ///< More if they were folded.
};

struct Lifetime {
    HandleKind kind = HandleKind::request;
    std::uint64_t id = 0;
    CallId maker;
    Ticks made = 0;
};

/// A rank's timeline as whole calls, lifetimes and numbered messages.
class TimelineVisitor : public MessageNumbering {
public:
    using MessageNumbering::MessageNumbering;

    void enter(const Event& event, RegionId region) override;
    void leave(const Event& event, RegionId region) final;
    void created(const Event& event, HandleKind kind, std::uint64_t handle) final;
    void released(const Event& event, HandleKind kind, std::uint64_t handle) final;

protected:
    /// `open_calls` are those around it.
    virtual void call_ended(const OpenCall& call, const Event& leave) = 0;
    virtual void handle_made(const Lifetime& /*handle*/) {}
    virtual void handle_released(const Lifetime& handle, Ticks time) = 0;

    /// Outermost first.
    [[nodiscard]] const std::vector<OpenCall>& open_calls() const { return calls_[current_thread()]; }
    [[nodiscard]] const std::unordered_map<std::uint64_t, Lifetime>& live() const { return live_; }

private:
    void thread_ended() final;

    std::vector<std::vector<OpenCall>> calls_{thread_count()};
    Ticks latest_ = 0;
    std::unordered_map<std::uint64_t, Lifetime> live_;
    std::unordered_map<std::uint64_t, Ticks>
        released_early_;  ///< By a thread that is read ahead of their maker's.
};

}  // namespace mpitrace::analyzer::timeline
