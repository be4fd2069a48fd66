// What following a rank leaves for the joining of ranks.
#pragma once

#include <map>
#include <unordered_map>

#include "replay/call_tracker.hpp"
#include "replay/packing.hpp"

namespace mpitrace::analyzer::replay {

/// Messages do not overtake each other. So with the real source and tag of each receive known, wildcards need
/// no more thought: the nth send of a channel meets its nth receive. This is a hash of all that MPI matches
/// by.
inline std::uint64_t channel_of(const Endpoint& end) {
    const bool sends = end.kind == Endpoint::Kind::send;
    const std::uint64_t sender = sends ? end.rank : end.peer;
    return trace::mix(std::uint64_t{end.lane}, sender << 32U | (sends ? end.peer : end.rank),
                      index_of(end.comm) << 32U | static_cast<std::uint32_t>(end.tag));
}

/// The same for the collectives that all members start in one order.
inline std::uint64_t series_of(const Endpoint& end) {
    return trace::mix(std::uint64_t{end.lane} << 8U | index_of(end.on),
                      index_of(end.comm) << 32U | end.object);
}

/// Sends or receives of one rank, each of which may or may not have been matched.
class Unsettled {
public:
    /// Its communicator, named peer and tag may be wildcards.
    void add(const Endpoint& endpoint, Slot slot);
    /// The first that could be on the channel between `own` and `other`; no_slot if there is none.
    [[nodiscard]] Slot first_on(const Definitions& definitions, Rank own, Rank other, CommId comm,
                                std::int32_t tag) const;
    [[nodiscard]] bool empty() const { return slots_.empty(); }
    auto members() { return std::tie(slots_); }

private:
    /// By communicator, tag and peer.
    std::map<std::tuple<CommId, std::int32_t, std::int32_t>, Slot> slots_;
};

/// What may be missing among a rank's endpoints.
struct Omissions {
    bool anything = false;  ///< The timeline has gaps.
    bool receives = false;  ///< Another tool has written it, and some do not record what a Waitall completes.
    bool collectives = false;        ///< One was started, and the trace does not say on what.
    bool failed_call = false;        ///< It may have moved a message or not.
    bool failed_collective = false;  ///< A call failed that may have been one.
    Unsettled unsettled_sends;
    Unsettled unsettled_receives;

    [[nodiscard]] bool of_messages() const {
        return anything || receives || failed_call || !unsettled_sends.empty() || !unsettled_receives.empty();
    }
    auto members() {
        return std::tie(anything, receives, collectives, failed_call, failed_collective, unsettled_sends,
                        unsettled_receives);
    }
};

/// What any process must know of all ranks in order to join some of their endpoints.
struct Census {
    std::unordered_map<Rank, Omissions> ranks;  ///< Those that were replayed and have events.
    /// For each series of collectives: how many ranks got as far as each ordinal, and no farther.
    std::unordered_map<std::uint64_t, std::map<std::uint64_t, Rank>> series;
    std::map<std::pair<WindowId, Rank>, WindowMemory> windows;  ///< With Needs::windows.

    void merge(Census other);
    auto members() { return std::tie(ranks, series, windows); }
};

/// One rank's endpoints, in the order in which MPI matches them.
struct RankLog {
    PackedEndpoints endpoints;
    Slot size;
    Stream<std::uint64_t> arguments;
    std::unordered_map<std::uint64_t, std::uint32_t> lanes;  ///< By request.
    /// For each bucket of channels, the one thread that used it. Empty if the rank has only one.
    std::vector<std::uint16_t> channel_users;
    Census census;

    static constexpr std::size_t channel_buckets = 4096;
    static constexpr std::uint16_t several_threads = UINT16_MAX;
    /// Whether the endpoint is in a lane of its own request.
    static bool has_lane(const Endpoint& end) {
        return end.request != no_request &&
               end.is(end.kind == Endpoint::Kind::collective ? trait::persistent : trait::partitioned);
    }
    static std::size_t bucket_of(const Endpoint& end) {
        return trace::mix(channel_of(end), end.kind) % channel_buckets;
    }
};

/// An endpoint takes its slot when it starts, and is filled in until it is closed.
class EndpointLog {
public:
    /// Without a spool, closed endpoints are forgotten.
    explicit EndpointLog(Spool* spool);

    [[nodiscard]] Slot size() const { return size_; }
    /// The new endpoint's number is its slot. References last until the next is added.
    Endpoint& add();
    Endpoint& operator[](Slot slot) {
        return slot >= stored_ ? ring_[slot % ring_size] : overdue_.at(slot).first;
    }
    void close(Slot slot);
    [[nodiscard]] bool is_open(Slot slot) const {
        return slot >= stored_ ? open_[slot % ring_size] : overdue_.contains(slot);
    }
    [[nodiscard]] std::vector<Slot> open_slots() const;
    /// Needs a spool.
    PackedEndpoints finish() &&;

private:
    static constexpr std::size_t ring_size = 4096;

    void store_oldest();

    std::optional<StreamWriter<std::uint32_t>> stream_;
    std::optional<EndpointWriter> writer_;
    Slot size_ = 0;
    Slot stored_ = 0;
    std::vector<Endpoint> ring_;  ///< The newest, since most are closed soon.
    std::array<bool, ring_size> open_{};
    std::unordered_map<Slot, std::pair<Endpoint, std::uint64_t>> overdue_;  ///< With their places.
};

}  // namespace mpitrace::analyzer::replay
