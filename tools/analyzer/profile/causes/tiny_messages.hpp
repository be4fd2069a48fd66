// Small messages that follow each other to one peer, and could travel as one.
#pragma once

#include "profile/figures/figures.hpp"
#include "profile/figures/places.hpp"
#include "trace/flat_map.hpp"
#include "trace/hash.hpp"

namespace mpitrace::analyzer {

/// What one call site of a rank has sent to one peer.
struct TinyMessages {
    static constexpr std::uint64_t most_bytes = 256;

    replay::CallId call;
    Rank rank = 0;
    Rank peer = 0;
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    /// In each, the rank has learnt nothing from others on which a message could depend.
    std::uint64_t bursts = 0;
    Ticks each = 0;  ///< What a call takes that does not wait.
};

class BurstCounter {
public:
    void sent(const replay::Endpoint& send) {
        if (send.bytes > TinyMessages::most_bytes) return;
        auto& [tiny, turn] = sent_[trace::mix(send.call.key(), send.peer)];
        tiny = {send.call,
                send.rank,
                send.peer,
                tiny.count + 1,
                tiny.bytes + send.bytes,
                tiny.bursts + (std::exchange(turn, turn_) != turn_ ? 1 : 0)};
    }
    /// A receive or a collective has completed.
    void heard() { ++turn_; }

    /// Those that are many, and in long bursts. They lack `each`.
    [[nodiscard]] std::vector<TinyMessages> notable() const;

private:
    std::uint64_t turn_ = 1;
    trace::FlatMap<std::pair<TinyMessages, std::uint64_t>> sent_;
};

/// Needs profile.run_time.
void add_tiny_messages(const Clock& clock, std::vector<TinyMessages> found, Places& places, Profile& profile);

}  // namespace mpitrace::analyzer
