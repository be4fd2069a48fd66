#include "archive/events.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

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
    CallbackGuard guard;

    void begin(Ticks time, OTF2_AttributeList* attributes) {
        event_.time = time;
        event_.clear();
        if (foreign_) return;
        for (auto left = OTF2_AttributeList_GetNumberOfElements(attributes); left > 0; --left) {
            OTF2_AttributeRef id = 0;
            OTF2_Type type = OTF2_TYPE_NONE;
            OTF2_AttributeValue value{};
            OTF2_AttributeList_PopAttribute(attributes, &id, &type, &value);
            event_.set(id, integer_of(type, value));
        }
    }

    void turn_to(OTF2_LocationRef location) {
        if (std::exchange(location_, location) != location) visitor_.thread(location);
    }

    void enter(Ref region) { visitor_.enter(event_, RegionId{region}); }
    void leave(Ref region) { visitor_.leave(event_, RegionId{region}); }
    void send(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes) {
        visitor_.send(event_, {peer, CommId{comm}, tag, bytes, std::nullopt});
    }
    void isend(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes, uint64_t request) {
        visitor_.send(event_, {peer, CommId{comm}, tag, bytes, request});
    }
    void isend_complete(uint64_t request) { visitor_.send_completed(event_, request); }
    void irecv_request(uint64_t request) { visitor_.receive_posted(event_, request); }
    void recv(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes) {
        visitor_.receive(event_, {peer, CommId{comm}, tag, bytes, std::nullopt});
    }
    void irecv(uint32_t peer, Ref comm, uint32_t tag, uint64_t bytes, uint64_t request) {
        visitor_.receive(event_, {peer, CommId{comm}, tag, bytes, request});
    }
    void cancelled(uint64_t request) { visitor_.cancelled(event_, request); }
    void collective_begin() { visitor_.collective_begun(event_, std::nullopt); }
    void collective_request(uint64_t request) { visitor_.collective_begun(event_, request); }
    void collective_end(OTF2_CollectiveOp op, Ref comm, uint32_t root, uint64_t sent, uint64_t received) {
        visitor_.collective_ended(event_, {op, CommId{comm}, root, sent, received, std::nullopt});
    }
    void collective_complete(OTF2_CollectiveOp op, Ref comm, uint32_t root, uint64_t sent, uint64_t received,
                             uint64_t request) {
        visitor_.collective_ended(event_, {op, CommId{comm}, root, sent, received, request});
    }
    void rma(Ref /*win*/, uint32_t /*peer*/, uint64_t bytes, uint64_t /*id*/) {
        visitor_.data_moved(event_, bytes);
    }
    void rma_atomic(Ref /*win*/, uint32_t /*peer*/, OTF2_RmaAtomicType /*type*/, uint64_t sent,
                    uint64_t received, uint64_t /*id*/) {
        visitor_.data_moved(event_, sent + received);
    }
    void io(Ref /*file*/, OTF2_IoOperationMode /*mode*/, OTF2_IoOperationFlag /*flags*/, uint64_t bytes,
            uint64_t /*id*/) {
        if (bytes != unknown_length) visitor_.data_moved(event_, bytes);
    }
    void metric(Ref kind, std::uint8_t count, const OTF2_Type* /*types*/, const OTF2_MetricValue* values) {
        if (foreign_ || kind >= handle_kind_count || count == 0) return;
        visitor_.live_handles(event_, static_cast<HandleKind>(kind), values->unsigned_int);
    }
    void parameter(Ref id, uint64_t value) {
        if (foreign_) return;
        if (id < index_of(Parameter::first_lifecycle))
            return visitor_.parameter(event_, Parameter{id}, value);
        const auto index = (id - index_of(Parameter::first_lifecycle)) / 2;
        if (index >= handle_kind_count) return;
        const auto kind = static_cast<HandleKind>(index);
        if (id == created_parameter(kind)) return visitor_.created(event_, kind, value);
        visitor_.released(event_, kind, value);
    }

private:
    EventVisitor& visitor_;
    bool foreign_;
    Event event_;
    OTF2_LocationRef location_ = OTF2_UNDEFINED_LOCATION;
};

template <auto method, class... Fields>
OTF2_CallbackCode pass(OTF2_LocationRef /*location*/, Ticks time, uint64_t /*position*/, void* data,
                       OTF2_AttributeList* attributes, Fields... fields) {
    auto& relay = *static_cast<Relay*>(data);
    return relay.guard.run([&] {
        relay.begin(time, attributes);
        (relay.*method)(fields...);
    });
}

template <auto method, class... Fields>
OTF2_CallbackCode pass_merged(OTF2_LocationRef location, Ticks time, void* data,
                              OTF2_AttributeList* attributes, Fields... fields) {
    auto& relay = *static_cast<Relay*>(data);
    return relay.guard.run([&] {
        relay.turn_to(location);
        relay.begin(time, attributes);
        (relay.*method)(fields...);
    });
}

/// OTF2 has one set of functions for the reader of a location, and another for the reader that merges.
template <class Callbacks>
void set_callbacks(Callbacks* all) {
#define RELAY(Record, method)                                                     \
    if constexpr (std::is_same_v<Callbacks, OTF2_EvtReaderCallbacks>)             \
        OTF2_EvtReaderCallbacks_Set##Record##Callback(all, pass<&Relay::method>); \
    else                                                                          \
        OTF2_GlobalEvtReaderCallbacks_Set##Record##Callback(all, pass_merged<&Relay::method>)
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
    RELAY(RmaPut, rma);
    RELAY(RmaGet, rma);
    RELAY(RmaAtomic, rma_atomic);
    RELAY(IoOperationBegin, io);
    RELAY(Metric, metric);
    RELAY(ParameterUnsignedInt, parameter);
#undef RELAY
}

void read_merged(const Archive& archive, std::span<const Location> threads, EventVisitor& visitor) {
    const auto otf2 = open_otf2(archive.anchor());
    const auto first = archive.file_of(threads.front(), ".evt");
    uint64_t bytes = 0;
    uint64_t declared = 0;
    for (const auto& thread : threads) {
        archive.verify(thread);
        expect_success(OTF2_Reader_SelectLocation(otf2.get(), thread.id), first);
    }
    expect_success(OTF2_Reader_OpenEvtFiles(otf2.get()), first);
    for (const auto& thread : threads) {
        const auto file = archive.file_of(thread, ".evt");
        read_local_definitions(otf2.get(), thread, archive.file_of(thread, ".def"));
        if (OTF2_Reader_GetEvtReader(otf2.get(), thread.id) == nullptr) throw_otf2_error(file);
        bytes += fs::file_size(file);
        declared += thread.events;
    }
    auto* reader = OTF2_Reader_GetGlobalEvtReader(otf2.get());
    if (reader == nullptr) throw_otf2_error(first);

    Relay relay(visitor, archive.foreign());
    const Otf2Owner<OTF2_GlobalEvtReaderCallbacks, OTF2_GlobalEvtReaderCallbacks_Delete> callbacks(
        OTF2_GlobalEvtReaderCallbacks_New());
    set_callbacks(callbacks.get());
    expect_success(OTF2_GlobalEvtReader_SetCallbacks(reader, callbacks.get(), &relay), first);
    uint64_t read = 0;
    const auto code = OTF2_GlobalEvtReader_ReadEvents(reader, bytes, &read);
    relay.guard.rethrow();
    expect_success(code, first);
    if (read == bytes || read < declared)
        throw trace::Error(first, "damaged: this file, or that of another thread of its rank, is not whole");
}

}  // namespace

void read_events(const Archive& archive, const Location& location, EventVisitor& visitor, EventRange range) {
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
    Relay relay(visitor, archive.foreign());
    const Otf2Owner<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> callbacks(
        OTF2_EvtReaderCallbacks_New());
    set_callbacks(callbacks.get());
    expect_success(OTF2_EvtReader_SetCallbacks(reader, callbacks.get(), &relay), file);
    if (range.first > 0) expect_success(OTF2_EvtReader_Seek(reader, range.first + 1), file);
    uint64_t read = 0;
    const auto code = OTF2_EvtReader_ReadEvents(reader, wanted, &read);
    relay.guard.rethrow();
    expect_success(code, file);
    if (read == size) throw trace::Error(file, "damaged: its events have no end");
    if (read < wanted && range.first + read < location.events) {
        throw trace::Error(file, "truncated: it ends after " + std::to_string(range.first + read) + " of " +
                                     std::to_string(location.events) + " events");
    }
}

void read_rank_events(const Archive& archive, Rank rank, EventVisitor& visitor) {
    for (const auto& thread : archive.definitions().ranks.at(rank).threads)
        read_events(archive, thread, visitor);
}

void read_rank_events_by_time(const Archive& archive, Rank rank, EventVisitor& visitor) {
    auto threads = archive.definitions().ranks.at(rank).threads;
    std::erase_if(threads, [&](const Location& thread) {
        if (thread.events == 0) archive.verify(thread);
        return thread.events == 0 && !(archive.foreign() && fs::exists(archive.file_of(thread, ".evt")));
    });
    if (threads.size() == 1) {
        visitor.thread(threads.front().id);
        return read_events(archive, threads.front(), visitor);
    }
    // However many cores there are, the descriptors of the ranks being read stay well below 1,024.
    static std::array<std::mutex, 512 / most_merged_threads> turns;
    const std::lock_guard turn(turns.at(rank % turns.size()));
    for (std::size_t done = 0; done < threads.size(); done += most_merged_threads) {
        const auto count = std::min(most_merged_threads, threads.size() - done);
        read_merged(archive, std::span(threads).subspan(done, count), visitor);
    }
}

}  // namespace mpitrace::analyzer
