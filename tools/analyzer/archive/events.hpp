// Reads the events of one location.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "archive/archive.hpp"
#include "parallel/spool.hpp"

namespace mpitrace::analyzer {

/// An event's time and attributes. Events of another tool's archive have no attributes.
class Event {
public:
    Ticks time = 0;
    std::uint64_t position = 0;  ///< Among the events of its location, from 1.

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

    /// Calls put(word) with the attributes, in a form that `restore` reads.
    template <class Put>
    void store(const Put& put) const {
        put(present_);
        for (auto left = present_; left != 0; left &= left - 1) put(values_[lowest_of(left)]);
    }
    void restore(StreamReader<std::uint64_t>& words) {
        present_ = words.take();
        for (auto left = present_; left != 0; left &= left - 1) values_[lowest_of(left)] = words.take();
    }

private:
    static std::size_t lowest_of(std::uint64_t bits) {
        return static_cast<std::size_t>(std::countr_zero(bits));
    }

    std::uint64_t present_ = 0;
    std::array<std::uint64_t, 64> values_{};
};

inline constexpr std::uint64_t unknown_length = UINT64_MAX;

struct MessageRecord {
    std::uint32_t peer = 0;  ///< In the communicator: see Definitions::rank_of.
    CommId comm = CommId::none;
    std::uint32_t tag = 0;
    std::uint64_t bytes = 0;               ///< May be unknown_length.
    std::optional<std::uint64_t> request;  ///< Absent for a blocking call.
};

struct CollectiveRecord {
    std::uint8_t operation = 0;  ///< An OTF2_CollectiveOp.
    CommId comm = CommId::none;
    std::uint32_t root = 0;  ///< A peer, or one of OTF2_COLLECTIVE_ROOT_*.
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::optional<std::uint64_t> request;  ///< Absent for a blocking call.
    WindowId window = WindowId::none;      ///< In place of the communicator.
};

/// RmaPut, RmaGet or RmaAtomic.
struct AccessRecord {
    WindowId window = WindowId::none;
    std::uint32_t target = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::uint64_t id = 0;  ///< Accesses that are completed together may share it.
};

class EventVisitor {
public:
    virtual ~EventVisitor() = default;

    /// From read_rank_events_by_time: the events that follow are those of this one of Process::threads.
    virtual void thread(std::uint32_t /*number*/) {}
    virtual void enter(const Event& /*event*/, RegionId /*region*/) {}
    virtual void leave(const Event& /*event*/, RegionId /*region*/) {}
    /// MpiSend and MpiIsend.
    virtual void send(const Event& /*event*/, const MessageRecord& /*message*/) {}
    virtual void send_completed(const Event& /*event*/, std::uint64_t /*request*/) {}
    virtual void receive_posted(const Event& /*event*/, std::uint64_t /*request*/) {}
    /// MpiRecv and MpiIrecv.
    virtual void receive(const Event& /*event*/, const MessageRecord& /*message*/) {}
    virtual void cancelled(const Event& /*event*/, std::uint64_t /*request*/) {}
    /// MpiCollectiveBegin, RmaCollectiveBegin, or NonBlockingCollectiveRequest with its request.
    virtual void collective_begun(const Event& /*event*/, std::optional<std::uint64_t> /*request*/) {}
    virtual void collective_ended(const Event& /*event*/, const CollectiveRecord& /*collective*/) {}
    virtual void window_created(const Event& /*event*/, WindowId /*window*/) {}
    virtual void access(const Event& /*event*/, const AccessRecord& /*access*/) {}
    virtual void accesses_completed(const Event& /*event*/, WindowId /*window*/, std::uint64_t /*id*/) {}
    /// A lock or an unlock. The target may be any_peer.
    virtual void locked(const Event& /*event*/, WindowId /*window*/, std::int32_t /*target*/,
                        Synchronization /*how*/) {}
    /// `bytes` may be unknown_length.
    virtual void file_access(const Event& /*event*/, FileId /*file*/, std::uint64_t /*bytes*/,
                             std::uint64_t /*id*/) {}
    virtual void file_access_completed(const Event& /*event*/, FileId /*file*/, std::uint64_t /*id*/) {}

    // These come only from mpitrace's own archives.
    virtual void created(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*handle*/) {}
    virtual void released(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*handle*/) {}
    virtual void live_handles(const Event& /*event*/, HandleKind /*kind*/, std::uint64_t /*count*/) {}
    /// Parameter::unknown_receive, Parameter::posted and their kin, and the events of the summary.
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

/// The same through OTF2's reader, which read_events uses only for other tools' archives. It omits
/// live_handles.
void read_events_with_otf2(const Archive& archive, const Location& location, EventVisitor& visitor,
                           EventRange range = {});

/// The same for all threads of a rank, in the order of time. They are read one after another, and all but the
/// busiest are kept in a spool.
void read_rank_events_by_time(const Archive& archive, Rank rank, EventVisitor& visitor);

}  // namespace mpitrace::analyzer
