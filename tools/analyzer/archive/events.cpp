#include "archive/events.hpp"

#include <algorithm>
#include <tuple>

#include "archive/event_decoder.hpp"
#include "archive/location_reader.hpp"
#include "trace/convert/otf2_records.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

namespace fs = std::filesystem;
using Ref = std::uint32_t;
using std::uint32_t;
using std::uint64_t;

/// Turns OTF2's records into a visitor's calls.
class Relay {
public:
    Relay(EventVisitor& visitor, bool foreign) : visitor_(visitor), foreign_(foreign) {}
    Event event;

    void begin(Ticks time, uint64_t position, OTF2_AttributeList* attributes) {
        event.time = time;
        event.position = position;
        event.clear();
        if (foreign_) return;
        for (auto left = OTF2_AttributeList_GetNumberOfElements(attributes); left > 0; --left) {
            OTF2_AttributeRef id = 0;
            OTF2_Type type = OTF2_TYPE_NONE;
            OTF2_AttributeValue value{};
            OTF2_AttributeList_PopAttribute(attributes, &id, &type, &value);
            event.set(id, integer_of(type, value));
        }
    }

    void enter(RegionId region) { visitor_.enter(event, region); }
    void leave(RegionId region) { visitor_.leave(event, region); }
    void send(uint32_t peer, CommId comm, uint32_t tag, uint64_t bytes) {
        visitor_.send(event, {peer, comm, tag, bytes, std::nullopt});
    }
    void isend(uint32_t peer, CommId comm, uint32_t tag, uint64_t bytes, uint64_t request) {
        visitor_.send(event, {peer, comm, tag, bytes, request});
    }
    void isend_complete(uint64_t request) { visitor_.send_completed(event, request); }
    void irecv_request(uint64_t request) { visitor_.receive_posted(event, request); }
    void recv(uint32_t peer, CommId comm, uint32_t tag, uint64_t bytes) {
        visitor_.receive(event, {peer, comm, tag, bytes, std::nullopt});
    }
    void irecv(uint32_t peer, CommId comm, uint32_t tag, uint64_t bytes, uint64_t request) {
        visitor_.receive(event, {peer, comm, tag, bytes, request});
    }
    void cancelled(uint64_t request) { visitor_.cancelled(event, request); }
    void collective_begin() { visitor_.collective_begun(event, std::nullopt); }
    void collective_request(uint64_t request) { visitor_.collective_begun(event, request); }
    void collective_end(OTF2_CollectiveOp op, CommId comm, uint32_t root, uint64_t sent, uint64_t received) {
        visitor_.collective_ended(event, {op, comm, root, sent, received, std::nullopt});
    }
    void collective_complete(OTF2_CollectiveOp op, CommId comm, uint32_t root, uint64_t sent,
                             uint64_t received, uint64_t request) {
        visitor_.collective_ended(event, {op, comm, root, sent, received, request});
    }
    void window_collective_end(OTF2_CollectiveOp op, OTF2_RmaSyncLevel /*level*/, WindowId window,
                               uint32_t root, uint64_t sent, uint64_t received) {
        visitor_.collective_ended(event, {op, CommId::none, root, sent, received, std::nullopt, window});
    }
    void window_create(WindowId window) { visitor_.window_created(event, window); }
    void put(WindowId window, uint32_t peer, uint64_t bytes, uint64_t id) {
        visitor_.access(event, {window, peer, bytes, 0, id});
    }
    void get(WindowId window, uint32_t peer, uint64_t bytes, uint64_t id) {
        visitor_.access(event, {window, peer, 0, bytes, id});
    }
    void atomic(WindowId window, uint32_t peer, OTF2_RmaAtomicType /*type*/, uint64_t sent, uint64_t received,
                uint64_t id) {
        visitor_.access(event, {window, peer, sent, received, id});
    }
    void rma_complete(WindowId window, uint64_t id) { visitor_.accesses_completed(event, window, id); }
    void lock(WindowId window, uint32_t peer, uint64_t /*id*/, OTF2_LockType type) {
        visitor_.locked(
            event, window, static_cast<std::int32_t>(peer),
            type == OTF2_LOCK_SHARED ? Synchronization::lock_shared : Synchronization::lock_exclusive);
    }
    void unlock(WindowId window, uint32_t peer, uint64_t /*id*/) {
        visitor_.locked(event, window, static_cast<std::int32_t>(peer), Synchronization::unlock);
    }
    void io(FileId file, OTF2_IoOperationMode /*mode*/, OTF2_IoOperationFlag /*flags*/, uint64_t bytes,
            uint64_t id) {
        visitor_.file_access(event, file, bytes, id);
    }
    void io_complete(FileId file, uint64_t /*bytes*/, uint64_t id) {
        visitor_.file_access_completed(event, file, id);
    }
    void metric(Ref kind, std::uint8_t /*count*/, OTF2_Type /*type*/, uint64_t value) {
        if (kind < handle_kind_count) visitor_.live_handles(event, static_cast<HandleKind>(kind), value);
    }
    void parameter(Ref id, uint64_t value) {
        if (foreign_) return;
        if (id < index_of(Parameter::first_lifecycle) || id >= index_of(Parameter::arguments))
            return visitor_.parameter(event, Parameter{id}, value);
        const auto index = (id - index_of(Parameter::first_lifecycle)) / 2;
        const auto kind = static_cast<HandleKind>(index);
        if (id == created_parameter(kind)) return visitor_.created(event, kind, value);
        visitor_.released(event, kind, value);
    }

private:
    EventVisitor& visitor_;
    bool foreign_;
};

/// Keeps the events of some threads, and relays each when its time has come.
class KeptEvents {
public:
    KeptEvents(EventVisitor& visitor, bool foreign) : visitor_(visitor), relay_(visitor, foreign) {}

    template <auto method, class... Fields>
    void keep(const Event& event, Fields... fields) {
        const Play play = [](Relay& relay, WordReader& words) {
            // Braces evaluate from left to right.
            const std::tuple<Fields...> kept{static_cast<Fields>(words.take())...};
            std::apply([&](Fields... each) { (relay.*method)(each...); }, kept);
        };
        for (const auto word : {event.time, event.position, uint64_t{std::bit_cast<std::uintptr_t>(play)}})
            writer_.push_back(word);
        event.store([&](uint64_t word) { writer_.push_back(word); });
        (writer_.push_back(static_cast<uint64_t>(fields)), ...);
    }
    /// After each thread, in their order.
    void end_thread() { streams_.push_back(std::exchange(writer_, StreamWriter<uint64_t>(spool_)).finish()); }

    /// Relays all that comes before that event of that thread, which then has its turn.
    void relay_before(Ticks time, uint32_t thread) {
        while (readers_.size() < streams_.size()) {
            readers_.emplace_back(streams_[readers_.size()], share_of_buffers<uint64_t>(streams_.size()));
            queue(static_cast<uint32_t>(readers_.size() - 1));
        }
        while (!turns_.empty() && turns_.top() < Turn{time, thread}) {
            const auto next = turns_.top().second;
            turns_.pop();
            turn_to(next);
            auto& words = readers_[next];
            relay_.event.time = words.take();
            relay_.event.position = words.take();
            const auto play = std::bit_cast<Play>(static_cast<std::uintptr_t>(words.take()));
            relay_.event.restore(words);
            play(relay_, words);
            queue(next);
        }
        if (thread < streams_.size()) turn_to(thread);
    }

private:
    using WordReader = StreamReader<uint64_t>;
    using Play = void (*)(Relay&, WordReader&);
    using Turn = std::pair<Ticks, uint32_t>;

    void queue(uint32_t thread) {
        if (const auto* time = readers_[thread].peek()) turns_.emplace(*time, thread);
    }
    void turn_to(uint32_t thread) {
        if (std::exchange(thread_, thread) != thread) visitor_.thread(thread);
    }

    EventVisitor& visitor_;
    Relay relay_;
    Spool spool_;
    StreamWriter<uint64_t> writer_{spool_};
    std::vector<Stream<uint64_t>> streams_;
    std::vector<WordReader> readers_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
    uint32_t thread_ = UINT32_MAX;
};

/// Where the events of a location go.
struct Reading {
    Relay relay;
    KeptEvents* others = nullptr;
    std::optional<uint32_t> busiest_thread{};  ///< Which thread this is, unless its events are kept.

    template <auto method, class... Fields>
    void pass(Fields... fields) {
        if (others != nullptr) {
            if (!busiest_thread) return others->keep<method>(relay.event, fields...);
            others->relay_before(relay.event.time, *busiest_thread);
        }
        (relay.*method)(fields...);
    }
};

/// Each record that is relayed: its name in OTF2, its name in trace::otf2, and its method.
#define RECORDS(X)                                                                          \
    X(Enter, enter, enter)                                                                  \
    X(Leave, leave, leave)                                                                  \
    X(MpiSend, mpi_send, send)                                                              \
    X(MpiIsend, mpi_isend, isend)                                                           \
    X(MpiIsendComplete, mpi_isend_complete, isend_complete)                                 \
    X(MpiIrecvRequest, mpi_irecv_request, irecv_request)                                    \
    X(MpiRecv, mpi_recv, recv)                                                              \
    X(MpiIrecv, mpi_irecv, irecv)                                                           \
    X(MpiRequestCancelled, mpi_request_cancelled, cancelled)                                \
    X(MpiCollectiveBegin, mpi_collective_begin, collective_begin)                           \
    X(MpiCollectiveEnd, mpi_collective_end, collective_end)                                 \
    X(NonBlockingCollectiveRequest, non_blocking_collective_request, collective_request)    \
    X(NonBlockingCollectiveComplete, non_blocking_collective_complete, collective_complete) \
    X(RmaCollectiveBegin, rma_collective_begin, collective_begin)                           \
    X(RmaCollectiveEnd, rma_collective_end, window_collective_end)                          \
    X(RmaWinCreate, rma_win_create, window_create)                                          \
    X(RmaPut, rma_put, put)                                                                 \
    X(RmaGet, rma_get, get)                                                                 \
    X(RmaAtomic, rma_atomic, atomic)                                                        \
    X(RmaOpCompleteNonBlocking, rma_op_complete_non_blocking, rma_complete)                 \
    X(RmaRequestLock, rma_request_lock, lock)                                               \
    X(RmaReleaseLock, rma_release_lock, unlock)                                             \
    X(IoOperationBegin, io_operation_begin, io)                                             \
    X(IoOperationComplete, io_operation_complete, io_complete)                              \
    X(ParameterUnsignedInt, parameter_unsigned_int, parameter)

/// The two ways in which a record's fields come to its method.
template <auto method>
struct Route;
template <class... Fields, void (Relay::*method)(Fields...)>
struct Route<method> {
    static void from_decoder(EventDecoder& decoder, Reading& reading, bool wanted) {
        const std::tuple<Fields...> fields{decoder.field<Fields>()...};
        if (wanted) std::apply([&](Fields... each) { reading.pass<method>(each...); }, fields);
    }

    template <class... Plain>
    static OTF2_CallbackCode from_otf2(OTF2_LocationRef /*location*/, Ticks time, uint64_t position,
                                       void* data, OTF2_AttributeList* attributes, Plain... fields) {
        auto& reading = *static_cast<Reading*>(data);
        return guarded([&] {
            reading.relay.begin(time, position, attributes);
            reading.pass<method>(static_cast<Fields>(fields)...);
        });
    }
};

/// Returns the position of the last event that it has read.
uint64_t decode(const Archive& archive, const Location& location, Reading& reading, uint64_t first,
                uint64_t count) {
    EventDecoder decoder(archive, location, first);
    auto& event = reading.relay.event;
    for (event.position = 0; event.position < first + count;) {
        const auto type = decoder.next(event);
        if (!type) break;
        const bool wanted = event.position > first;
        switch (*type) {
#define DECODE(Name, record, method) \
    case trace::otf2::record.type: Route<&Relay::method>::from_decoder(decoder, reading, wanted); break;
            RECORDS(DECODE)
            DECODE(Metric, metric, metric)
#undef DECODE
            default: break;
        }
    }
    return event.position;
}

void listen_to_records(OTF2_EvtReaderCallbacks* all) {
#define LISTEN(Name, record, method) \
    OTF2_EvtReaderCallbacks_Set##Name##Callback(all, Route<&Relay::method>::from_otf2);
    RECORDS(LISTEN)
    LISTEN(RmaOpCompleteBlocking, , rma_complete)
#undef LISTEN
#undef RECORDS
}

void read_location(const Archive& archive, const Location& location, Reading reading, EventRange range,
                   bool with_otf2 = false) {
    archive.verify(location);
    const auto file = archive.file_of(location, ".evt");
    std::error_code missing;
    const auto size = fs::file_size(file, missing);
    if (missing && location.events == 0) return;
    // OTF2 can read a truncated file for ever. Other tools may declare too few events (EZTrace always says
    // 2), but no event is smaller than a byte.
    const auto events = archive.foreign() ? size : location.events;
    if (range.first >= events) return;
    const auto wanted = std::min({range.count, events - range.first, size});

    const auto last =
        with_otf2 || archive.foreign()
            ? range.first +
                  LocationReader(archive, location).read(listen_to_records, &reading, range.first, wanted)
            : decode(archive, location, reading, range.first, wanted);
    if (last == range.first + size) throw trace::Error(file, "damaged: its events have no end");
    if (last < std::min(range.first + wanted, location.events)) {
        throw trace::Error(file, "truncated: it ends after " + std::to_string(last) + " of " +
                                     std::to_string(location.events) + " events");
    }
}

}  // namespace

void read_events(const Archive& archive, const Location& location, EventVisitor& visitor, EventRange range) {
    read_location(archive, location, {{visitor, archive.foreign()}}, range);
}

void read_events_with_otf2(const Archive& archive, const Location& location, EventVisitor& visitor,
                           EventRange range) {
    read_location(archive, location, {{visitor, archive.foreign()}}, range, true);
}

void read_rank_events_by_time(const Archive& archive, Rank rank, EventVisitor& visitor) {
    const auto& threads = archive.definitions().ranks.at(rank).threads;
    if (threads.empty()) return;
    if (threads.size() == 1) {
        visitor.thread(0);
        return read_events(archive, threads.front(), visitor);
    }
    const auto busiest = std::ranges::max_element(threads, {}, &Location::events);
    const Relay relay(visitor, archive.foreign());
    KeptEvents others(visitor, archive.foreign());
    for (const auto& thread : threads) {
        if (&thread != &*busiest) read_location(archive, thread, {relay, &others}, {});
        others.end_thread();
    }
    read_location(archive, *busiest, {relay, &others, static_cast<uint32_t>(busiest - threads.begin())}, {});
    others.relay_before(UINT64_MAX, UINT32_MAX);
}

}  // namespace mpitrace::analyzer
