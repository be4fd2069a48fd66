// Reads the events of one location.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "archive/archive.hpp"

namespace mpitrace::analyzer {

/// An event's time and attributes. Events of another tool's archive have no attributes.
class Event {
public:
    Ticks time = 0;

    [[nodiscard]] bool has(Attribute attribute) const { return (present_ >> index_of(attribute) & 1U) != 0; }
    /// `Value` is an integer, an id or an enum.
    template <class Value>
    [[nodiscard]] Value get(Attribute attribute, Value absent) const {
        return has(attribute) ? static_cast<Value>(values_[index_of(attribute)]) : absent;
    }
    [[nodiscard]] std::uint64_t number(Attribute attribute) const { return get<std::uint64_t>(attribute, 0); }
    [[nodiscard]] CallingContextId context() const {
        return get(Attribute::calling_context, CallingContextId::none);
    }

    void clear() { present_ = 0; }
    void set(std::uint32_t attribute, std::uint64_t value) {
        if (attribute >= values_.size()) return;
        present_ |= std::uint64_t{1} << attribute;
        values_[attribute] = value;
    }

private:
    std::uint64_t present_ = 0;
    std::array<std::uint64_t, 64> values_{};
};

inline constexpr std::uint64_t unknown_length = UINT64_MAX;

struct Message {
    std::uint32_t peer = 0;  ///< In the communicator: see Definitions::rank_of.
    CommId comm = CommId::none;
    std::uint32_t tag = 0;
    std::uint64_t bytes = 0;               ///< May be unknown_length.
    std::optional<std::uint64_t> request;  ///< Absent for a blocking call.
};

struct Collective {
    std::uint8_t operation = 0;  ///< An OTF2_CollectiveOp.
    CommId comm = CommId::none;
    std::uint32_t root = 0;  ///< A peer, or one of OTF2_COLLECTIVE_ROOT_*.
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::optional<std::uint64_t> request;  ///< Absent for a blocking call.
};

class EventVisitor {
public:
    virtual ~EventVisitor() = default;

    /// From read_rank_events_by_time: the events that follow are those of this location.
    virtual void thread(std::uint64_t /*location*/) {}
    virtual void enter(const Event& /*event*/, RegionId /*region*/) {}
    virtual void leave(const Event& /*event*/, RegionId /*region*/) {}
    /// MpiSend and MpiIsend.
    virtual void send(const Event& /*event*/, const Message& /*message*/) {}
    virtual void send_completed(const Event& /*event*/, std::uint64_t /*request*/) {}
    virtual void receive_posted(const Event& /*event*/, std::uint64_t /*request*/) {}
    /// MpiRecv and MpiIrecv.
    virtual void receive(const Event& /*event*/, const Message& /*message*/) {}
    virtual void cancelled(const Event& /*event*/, std::uint64_t /*request*/) {}
    /// MpiCollectiveBegin, or NonBlockingCollectiveRequest with its request.
    virtual void collective_begun(const Event& /*event*/, std::optional<std::uint64_t> /*request*/) {}
    virtual void collective_ended(const Event& /*event*/, const Collective& /*collective*/) {}
    /// Bytes moved by one-sided communication or asked of a file.
    virtual void data_moved(const Event& /*event*/, std::uint64_t /*bytes*/) {}

    // These come only from mpitrace's own archives.
    virtual void created(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*handle*/) {}
    virtual void released(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*handle*/) {}
    virtual void live_handles(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*count*/) {}
    /// Parameter::unknown_receive, and the events of the summary.
    virtual void parameter(const Event& /*event*/, Parameter /*parameter*/, std::uint64_t /*value*/) {}
};

/// Some of a location's events, counted from 0.
struct EventRange {
    std::uint64_t first = 0;
    std::uint64_t count = UINT64_MAX;
};

/// Verifies the location's files, then visits its events in order, with global ids and corrected times.
/// It holds one descriptor and one chunk, and any thread may call it. Throws trace::Error.
void read_events(const Archive& archive, const Location& location, EventVisitor& visitor,
                 EventRange range = {});

/// The same for each thread of a rank in turn.
void read_rank_events(const Archive& archive, Rank rank, EventVisitor& visitor);

inline constexpr std::size_t most_merged_threads = 64;

/// The events of all threads of a rank, in the order of time. It holds a descriptor and a chunk for each, so
/// a rank with more than most_merged_threads is read in batches of that many.
void read_rank_events_by_time(const Archive& archive, Rank rank, EventVisitor& visitor);

}  // namespace mpitrace::analyzer
