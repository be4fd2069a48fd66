// Copies each kind of event that mpitrace writes. Records that belong together are kept together, and those
// of them outside the window are moved to its edge.
#include <map>
#include <utility>

#include "archive/location_reader.hpp"
#include "export/excerpt.hpp"
#include "export/kept_records.hpp"

namespace mpitrace::analyzer {
namespace {

using Ref = std::uint32_t;
using std::uint32_t;
using std::uint64_t;

class EventCopier {
public:
    EventCopier(Excerpt& excerpt, const KeptRecords& kept, Rank rank)
        : excerpt_(excerpt), kept_(kept), rank_(rank) {}

    void turn_to(std::size_t thread, const trace::Otf2Archive& out, OTF2_EvtWriter* writer) {
        thread_ = thread;
        out_ = &out;
        writer_ = writer;
    }
    void begin(Ticks time, uint64_t position, OTF2_AttributeList* attributes) {
        time_ = time;
        is_kept_ = kept_.has(thread_, position);
        attributes_ = attributes;
        if (time < excerpt_.selection.from) return;
        // A counter starts the window with the value that it had.
        for (const auto& [id, value] : std::exchange(counters_, {})) {
            const OTF2_Type type = OTF2_TYPE_UINT64;
            out_->check(
                OTF2_EvtWriter_Metric(writer_, nullptr, excerpt_.selection.from, id, 1, &type, &value));
        }
    }

    template <auto record, class... Fields>
    void always(Fields... fields) {
        out_->check(record(writer_, attributes_, excerpt_.selection.clamp(time_), fields...));
    }

    template <auto record, class... Fields>
    void if_kept(Fields... fields) {
        if (is_kept_) always<record>(fields...);
    }

    template <auto record, class... Fields>
    void message(uint32_t peer, Ref comm, Fields... fields) {
        if (is_kept_) always<record>(excerpt_.new_peer(CommId{comm}, rank_, peer), comm, fields...);
    }
    template <auto record, class... Fields>
    void collective_end(OTF2_CollectiveOp op, Ref comm, uint32_t root, Fields... fields) {
        if (root < OTF2_COLLECTIVE_ROOT_THIS_GROUP) root = excerpt_.new_peer(CommId{comm}, rank_, root);
        if_kept<record>(op, comm, root, fields...);
    }

    template <auto record, class... Fields>
    void on_target(Ref window, uint32_t target, Fields... fields) {
        const auto comm = excerpt_.source.definitions().comm_of(WindowId{window});
        if (is_kept_) always<record>(window, excerpt_.new_peer(comm, rank_, target), fields...);
    }
    /// It comes from the call that has begun its access.
    void io_issued(Ref file, uint64_t id) {
        if (last_io_is_kept_) always<OTF2_EvtWriter_IoOperationIssued>(file, id);
    }
    template <auto record, class... Fields>
    void io_begin(Fields... fields) {
        last_io_is_kept_ = is_kept_;
        if_kept<record>(fields...);
    }

    void metric(Ref id, std::uint8_t count, const OTF2_Type* types, const OTF2_MetricValue* values) {
        if (time_ < excerpt_.selection.from && count > 0) counters_[id] = *values;
        if (excerpt_.selection.covers(time_)) always<OTF2_EvtWriter_Metric>(id, count, types, values);
    }
    void parameter(Ref id, uint64_t value) {
        // The summary is about the whole run. Arguments name ranks that may have moved up.
        const bool of_handles =
            id >= index_of(Parameter::unknown_receive) && id < index_of(Parameter::arguments);
        const bool of_arguments =
            id >= index_of(Parameter::arguments) && id < index_of(Parameter::unknown_send);
        if (id == index_of(Parameter::unknown_send))
            return if_kept<OTF2_EvtWriter_ParameterUnsignedInt>(id, value);
        if (of_arguments && !excerpt_.has_all_ranks()) return;
        // A definition may be used in the window.
        const bool defines = of_arguments && id < index_of(Parameter::posted);
        if (defines ? time_ <= excerpt_.selection.to
                    : (of_handles || of_arguments) && excerpt_.selection.covers(time_))
            always<OTF2_EvtWriter_ParameterUnsignedInt>(id, value);
    }

private:
    Excerpt& excerpt_;
    const KeptRecords& kept_;
    Rank rank_;
    std::size_t thread_ = 0;
    const trace::Otf2Archive* out_ = nullptr;
    OTF2_EvtWriter* writer_ = nullptr;
    Ticks time_ = 0;
    bool is_kept_ = false;
    bool last_io_is_kept_ = false;
    OTF2_AttributeList* attributes_ = nullptr;
    std::map<Ref, OTF2_MetricValue> counters_;
};

/// `Action` is a lambda without captures that takes the copier and the record's fields.
template <class Action, class... Fields>
OTF2_CallbackCode take(OTF2_LocationRef /*location*/, Ticks time, uint64_t position, void* data,
                       OTF2_AttributeList* attributes, Fields... fields) {
    auto& copier = *static_cast<EventCopier*>(data);
    return guarded([&] {
        copier.begin(time, position, attributes);
        Action{}(copier, fields...);
    });
}

void set_callbacks(OTF2_EvtReaderCallbacks* all) {
#define ON(Record, method)                                                                          \
    const auto on_##Record = [](EventCopier& copier, auto... fields) { copier.method(fields...); }; \
    OTF2_EvtReaderCallbacks_Set##Record##Callback(all, take<decltype(on_##Record)>)
#define COPY(Record, rule) ON(Record, rule<OTF2_EvtWriter_##Record>)
    COPY(Enter, if_kept);
    COPY(Leave, if_kept);
    COPY(MpiSend, message);
    COPY(MpiIsend, message);
    COPY(MpiRecv, message);
    COPY(MpiIrecv, message);
    COPY(MpiIsendComplete, if_kept);
    COPY(MpiIrecvRequest, if_kept);
    COPY(MpiRequestCancelled, if_kept);
    COPY(MpiCollectiveBegin, if_kept);
    COPY(NonBlockingCollectiveRequest, if_kept);
    COPY(MpiCollectiveEnd, collective_end);
    COPY(NonBlockingCollectiveComplete, collective_end);
    COPY(RmaCollectiveBegin, if_kept);
    COPY(RmaCollectiveEnd, if_kept);
    COPY(RmaPut, on_target);
    COPY(RmaGet, on_target);
    COPY(RmaAtomic, on_target);
    COPY(RmaOpCompleteNonBlocking, if_kept);
    COPY(RmaRequestLock, on_target);
    COPY(RmaReleaseLock, on_target);
    COPY(IoOperationBegin, io_begin);
    ON(IoOperationIssued, io_issued);
    COPY(IoOperationComplete, if_kept);
    ON(Metric, metric);
    ON(ParameterUnsignedInt, parameter);
    // What these create may be used in the window.
    COPY(ProgramBegin, always);
    COPY(ProgramEnd, always);
    COPY(CommCreate, always);
    COPY(CommDestroy, always);
    COPY(RmaWinCreate, always);
    COPY(RmaWinDestroy, always);
    COPY(IoCreateHandle, always);
    COPY(IoDestroyHandle, always);
#undef COPY
#undef ON
}

/// Returns how many events it wrote.
uint64_t copy_location(const Excerpt& excerpt, const Location& location, std::size_t thread,
                       EventCopier& copier) {
    // The reader comes first: opening it takes OTF2's one error callback, which the writer needs.
    std::optional<LocationReader> reader;
    if (location.events > 0) reader.emplace(excerpt.source, location);
    trace::Otf2Archive out(excerpt.folder, trace::Otf2Archive::Part::locations);
    out.check(OTF2_Archive_OpenEvtFiles(out.get()));
    auto* writer = out.check(OTF2_Archive_GetEvtWriter(out.get(), location.id));
    copier.turn_to(thread, out, writer);
    if (reader) reader->read(set_callbacks, &copier, 0, location.events);
    uint64_t written = 0;
    out.check(OTF2_EvtWriter_GetNumberOfEvents(writer, &written));
    out.check(OTF2_Archive_CloseEvtWriter(out.get(), writer));
    out.check(OTF2_Archive_CloseEvtFiles(out.get()));
    // Ids are global and times corrected now, so the local definitions are empty; readers expect the file.
    out.check(OTF2_Archive_OpenDefFiles(out.get()));
    out.check(
        OTF2_Archive_CloseDefWriter(out.get(), out.check(OTF2_Archive_GetDefWriter(out.get(), location.id))));
    out.check(OTF2_Archive_CloseDefFiles(out.get()));
    out.close();
    return written;
}

}  // namespace

void copy_events(Excerpt& excerpt, const KeptEndpoints& kept, Rank rank) {
    const KeptRecords records(excerpt.source, excerpt.selection, kept, rank);
    EventCopier copier(excerpt, records, rank);
    const auto& threads = excerpt.source.definitions().ranks[rank].threads;
    for (std::size_t thread = 0; thread < threads.size(); ++thread)
        excerpt.events[threads[thread].id] = copy_location(excerpt, threads[thread], thread, copier);
}

}  // namespace mpitrace::analyzer
