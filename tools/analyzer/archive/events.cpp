#include "archive/events.hpp"

#include <algorithm>
#include <tuple>

#include "archive/location_reader.hpp"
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

    void enter(Ref region) { visitor_.enter(event, RegionId{region}); }
    void leave(Ref region) { visitor_.leave(event, RegionId{region}); }
    void send(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes) {
        visitor_.send(event, {peer, CommId{comm}, tag, bytes, std::nullopt});
    }
    void isend(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes, uint64_t request) {
        visitor_.send(event, {peer, CommId{comm}, tag, bytes, request});
    }
    void isend_complete(uint64_t request) { visitor_.send_completed(event, request); }
    void irecv_request(uint64_t request) { visitor_.receive_posted(event, request); }
    void recv(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes) {
        visitor_.receive(event, {peer, CommId{comm}, tag, bytes, std::nullopt});
    }
    void irecv(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes, uint64_t request) {
        visitor_.receive(event, {peer, CommId{comm}, tag, bytes, request});
    }
    void cancelled(uint64_t request) { visitor_.cancelled(event, request); }
    void collective_begin() { visitor_.collective_begun(event, std::nullopt); }
    void collective_request(uint64_t request) { visitor_.collective_begun(event, request); }
    void collective_end(OTF2_CollectiveOp op, Ref comm, uint32_t root, uint64_t sent, uint64_t received) {
        visitor_.collective_ended(event, {op, CommId{comm}, root, sent, received, std::nullopt});
    }
    void collective_complete(OTF2_CollectiveOp op, Ref comm, uint32_t root, uint64_t sent, uint64_t received,
                             uint64_t request) {
        visitor_.collective_ended(event, {op, CommId{comm}, root, sent, received, request});
    }
    void window_collective_end(OTF2_CollectiveOp op, OTF2_RmaSyncLevel /*level*/, Ref window, uint32_t root,
                               uint64_t sent, uint64_t received) {
        visitor_.collective_ended(event,
                                  {op, CommId::none, root, sent, received, std::nullopt, WindowId{window}});
    }
    void put(Ref window, uint32_t peer, uint64_t bytes, uint64_t id) {
        visitor_.access(event, {WindowId{window}, peer, bytes, 0, id});
    }
    void get(Ref window, uint32_t peer, uint64_t bytes, uint64_t id) {
        visitor_.access(event, {WindowId{window}, peer, 0, bytes, id});
    }
    void atomic(Ref window, uint32_t peer, OTF2_RmaAtomicType /*type*/, uint64_t sent, uint64_t received,
                uint64_t id) {
        visitor_.access(event, {WindowId{window}, peer, sent, received, id});
    }
    void rma_complete(Ref window, uint64_t id) { visitor_.accesses_completed(event, WindowId{window}, id); }
    void lock(Ref window, uint32_t peer, uint64_t /*id*/, OTF2_LockType type) {
        visitor_.locked(
            event, WindowId{window}, static_cast<std::int32_t>(peer),
            type == OTF2_LOCK_SHARED ? Synchronization::lock_shared : Synchronization::lock_exclusive);
    }
    void unlock(Ref window, uint32_t peer, uint64_t /*id*/) {
        visitor_.locked(event, WindowId{window}, static_cast<std::int32_t>(peer), Synchronization::unlock);
    }
    void io(Ref file, OTF2_IoOperationMode /*mode*/, OTF2_IoOperationFlag /*flags*/, uint64_t bytes,
            uint64_t /*id*/) {
        visitor_.file_access(event, FileId{file}, bytes);
    }
    void metric(Ref kind, uint64_t value) {
        if (!foreign_ && kind < handle_kind_count)
            visitor_.live_handles(event, static_cast<HandleKind>(kind), value);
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
class Backlog {
public:
    Backlog(EventVisitor& visitor, bool foreign) : visitor_(visitor), relay_(visitor, foreign) {}

    template <auto method, class... Fields>
    void keep(const Event& event, Fields... fields) {
        const Play play = [](Relay& relay, Words& words) {
            // Braces evaluate from left to right.
            const std::tuple<Fields...> kept{static_cast<Fields>(words.take())...};
            std::apply([&](Fields... each) { (relay.*method)(each...); }, kept);
        };
        for (const auto word : {event.time, event.position, uint64_t{std::bit_cast<std::uintptr_t>(play)}})
            writer_.push_back(word);
        event.store([&](uint64_t word) { writer_.push_back(word); });
        (writer_.push_back(fields), ...);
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
    using Words = StreamReader<uint64_t>;
    using Play = void (*)(Relay&, Words&);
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
    std::vector<Words> readers_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
    uint32_t thread_ = UINT32_MAX;
};

/// Where the events of a location go.
struct Reading {
    Relay relay;
    Backlog* backlog = nullptr;
    std::optional<uint32_t> busiest_thread{};  ///< Which thread this is, unless its events go to the backlog.
    CallbackGuard guard{};
};

template <auto method, class... Fields>
OTF2_CallbackCode pass(OTF2_LocationRef /*location*/, Ticks time, uint64_t position, void* data,
                       OTF2_AttributeList* attributes, Fields... fields) {
    auto& reading = *static_cast<Reading*>(data);
    return reading.guard.run([&] {
        reading.relay.begin(time, position, attributes);
        if (reading.backlog != nullptr) {
            if (!reading.busiest_thread) return reading.backlog->keep<method>(reading.relay.event, fields...);
            reading.backlog->relay_before(time, *reading.busiest_thread);
        }
        (reading.relay.*method)(fields...);
    });
}

OTF2_CallbackCode pass_metric(OTF2_LocationRef location, Ticks time, uint64_t position, void* data,
                              OTF2_AttributeList* attributes, Ref id, std::uint8_t count,
                              const OTF2_Type* /*types*/, const OTF2_MetricValue* values) {
    if (count == 0) return OTF2_CALLBACK_SUCCESS;
    return pass<&Relay::metric>(location, time, position, data, attributes, id, values->unsigned_int);
}

void set_callbacks(OTF2_EvtReaderCallbacks* all) {
#define RELAY(Record, method) OTF2_EvtReaderCallbacks_Set##Record##Callback(all, pass<&Relay::method>)
    RELAY(Enter, enter);
    RELAY(Leave, leave);
    RELAY(MpiSend, send);
    RELAY(MpiIsend, isend);
    RELAY(MpiIsendComplete, isend_complete);
    RELAY(MpiIrecvRequest, irecv_request);
    RELAY(MpiRecv, recv);
    RELAY(MpiIrecv, irecv);
    RELAY(MpiRequestCancelled, cancelled);
    RELAY(MpiCollectiveBegin, collective_begin);
    RELAY(MpiCollectiveEnd, collective_end);
    RELAY(NonBlockingCollectiveRequest, collective_request);
    RELAY(NonBlockingCollectiveComplete, collective_complete);
    RELAY(RmaCollectiveBegin, collective_begin);
    RELAY(RmaCollectiveEnd, window_collective_end);
    RELAY(RmaPut, put);
    RELAY(RmaGet, get);
    RELAY(RmaAtomic, atomic);
    RELAY(RmaOpCompleteBlocking, rma_complete);
    RELAY(RmaOpCompleteNonBlocking, rma_complete);
    RELAY(RmaRequestLock, lock);
    RELAY(RmaReleaseLock, unlock);
    RELAY(IoOperationBegin, io);
    RELAY(ParameterUnsignedInt, parameter);
#undef RELAY
    OTF2_EvtReaderCallbacks_SetMetricCallback(all, pass_metric);
}

void read_location(const Archive& archive, const Location& location, Reading reading, EventRange range) {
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

    const LocationReader opened(archive, location);
    auto* reader = opened.get();
    const Otf2Owner<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> callbacks(
        OTF2_EvtReaderCallbacks_New());
    set_callbacks(callbacks.get());
    expect_success(OTF2_EvtReader_SetCallbacks(reader, callbacks.get(), &reading), file);
    if (range.first > 0) expect_success(OTF2_EvtReader_Seek(reader, range.first + 1), file);
    uint64_t read = 0;
    const auto code = OTF2_EvtReader_ReadEvents(reader, wanted, &read);
    reading.guard.rethrow();
    expect_success(code, file);
    if (read == size) throw trace::Error(file, "damaged: its events have no end");
    if (read < wanted && range.first + read < location.events) {
        throw trace::Error(file, "truncated: it ends after " + std::to_string(range.first + read) + " of " +
                                     std::to_string(location.events) + " events");
    }
}

}  // namespace

void read_events(const Archive& archive, const Location& location, EventVisitor& visitor, EventRange range) {
    read_location(archive, location, {{visitor, archive.foreign()}}, range);
}

void read_rank_events_by_time(const Archive& archive, Rank rank, EventVisitor& visitor) {
    const auto& threads = archive.definitions().ranks.at(rank).threads;
    if (threads.empty()) return;
    if (threads.size() == 1) {
        visitor.thread(0);
        return read_events(archive, threads.front(), visitor);
    }
    const auto busiest = std::max_element(threads.begin(), threads.end(),
                                          [](const auto& a, const auto& b) { return a.events < b.events; });
    const Relay relay(visitor, archive.foreign());
    Backlog backlog(visitor, archive.foreign());
    for (const auto& thread : threads) {
        if (&thread != &*busiest) read_location(archive, thread, {relay, &backlog}, {});
        backlog.end_thread();
    }
    read_location(archive, *busiest, {relay, &backlog, static_cast<uint32_t>(busiest - threads.begin())}, {});
    backlog.relay_before(UINT64_MAX, UINT32_MAX);
}

}  // namespace mpitrace::analyzer
