// Follows the calls that each thread of a rank is in, and the handles that they make.
#pragma once

#include "replay/consumer.hpp"
#include "trace/flat_map.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer::replay {

/// An endpoint's place in its rank's order of matching.
using Slot = std::uint64_t;
inline constexpr Slot no_slot = UINT64_MAX;

class CallTracker : public EventVisitor {
public:
    CallTracker(const Archive& archive, Rank rank, RankConsumer& consumer, Period period);

    /// Reads the rank's events. Throws trace::Error.
    void follow();

    void thread(std::uint32_t number) final { thread_ = &threads_[number]; }
    void enter(const Event& event, RegionId region) override;
    void leave(const Event& event, RegionId region) override;
    void created(const Event& event, HandleKind kind, std::uint64_t id) override;
    void released(const Event& event, HandleKind kind, std::uint64_t id) override;
    void parameter(const Event& event, Parameter parameter, std::uint64_t value) override {
        if (parameter == Parameter::idle) note_sleep(event, value);
    }
    void live_handles(const Event& event, HandleKind kind, std::uint64_t count) final {
        consumer_.live_handles(event, kind, count);
    }

protected:
    struct TrackedHandle : Handle {
        /// Of an active request's operation, or of the message that a probe has matched.
        Slot slot = no_slot;
    };

    /// The innermost call. For a record outside any, it is a call of no function that starts with the record.
    const OpenCall& call_at(const Event& event);
    /// Since when the thread has waited for what this call completes; nothing for a test that ends no spin.
    [[nodiscard]] std::optional<Ticks> blocked_since(const OpenCall& call) const {
        if (call.function->is(trait::polls | trait::waits | trait::receives | trait::matched) &&
            spins_at(call.from))
            return std::min(thread_->spin_from, call.from);
        return call.function->is(trait::waits) ? std::optional(call.from) : std::nullopt;
    }
    TrackedHandle* find(std::uint64_t id) { return handles_.find(trace::mix(0, id)); }
    /// The reference lasts until the next handle is added.
    TrackedHandle& start_request(const Event& event, std::uint64_t id);
    void complete_request(const Event& event, TrackedHandle& request);

    const Archive& archive_;
    const Definitions& definitions_;
    const Rank rank_;
    RankConsumer& consumer_;
    std::vector<Thread> threads_;
    Thread* thread_;

private:
    void advance(Ticks time);
    void note_polls(const OpenCall& polls, Ticks left);
    void note_sleep(const Event& event, Ticks slept);
    [[nodiscard]] bool spins_at(Ticks time) const;
    void spin(Ticks from, Ticks idle_from, Ticks until);
    void activate(TrackedHandle& request, const OpenCall& call);
    void release(const Event& event, TrackedHandle& handle);

    const Period period_;
    const Ticks microsecond_;
    Ticks latest_ = 0;
    bool has_calls_ = false;
    bool has_started_ = false;
    OpenCall outside_;
    trace::FlatMap<TrackedHandle> handles_;
    trace::FlatMap<bool> released_early_;  ///< By another thread, before their creation.
};

}  // namespace mpitrace::analyzer::replay
