#include "read/events.hpp"

#include <algorithm>

#include "read/otf2.hpp"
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

void set_callbacks(OTF2_EvtReaderCallbacks* all) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(all, pass<&Relay::enter>);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(all, pass<&Relay::leave>);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(all, pass<&Relay::send>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(all, pass<&Relay::isend>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(all, pass<&Relay::isend_complete>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(all, pass<&Relay::irecv_request>);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(all, pass<&Relay::recv>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(all, pass<&Relay::irecv>);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(all, pass<&Relay::cancelled>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(all, pass<&Relay::collective_begin>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(all, pass<&Relay::collective_end>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(all, pass<&Relay::collective_request>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(all, pass<&Relay::collective_complete>);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(all, pass<&Relay::rma>);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(all, pass<&Relay::rma>);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(all, pass<&Relay::rma_atomic>);
    OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(all, pass<&Relay::io>);
    OTF2_EvtReaderCallbacks_SetMetricCallback(all, pass<&Relay::metric>);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(all, pass<&Relay::parameter>);
}

/// OTF2 keeps the mapping tables and clock offsets, and applies them to the events.
void read_local_definitions(OTF2_Reader* archive, const Location& location, const fs::path& file) {
    if (!fs::exists(file)) return;  // Other tools need not write one.
    expect_success(OTF2_Reader_OpenDefFiles(archive), file);
    auto* reader = OTF2_Reader_GetDefReader(archive, location.id);
    if (reader == nullptr) throw_otf2_error(file);
    uint64_t read = 0;
    expect_success(OTF2_DefReader_ReadDefinitions(reader, fs::file_size(file), &read), file);
    expect_success(OTF2_Reader_CloseDefReader(archive, reader), file);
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

    // A reader for each location: OTF2 searches a reader's locations one by one, and shares it under a lock.
    const auto otf2 = open_otf2(archive.anchor());
    expect_success(OTF2_Reader_SelectLocation(otf2.get(), location.id), file);
    read_local_definitions(otf2.get(), location, archive.file_of(location, ".def"));
    expect_success(OTF2_Reader_OpenEvtFiles(otf2.get()), file);
    auto* reader = OTF2_Reader_GetEvtReader(otf2.get(), location.id);
    if (reader == nullptr) throw_otf2_error(file);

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

}  // namespace mpitrace::analyzer
