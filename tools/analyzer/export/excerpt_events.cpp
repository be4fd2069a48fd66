// Copies each kind of event that mpitrace writes. Records that belong together are kept together, and those
// of them outside the window are moved to its edge.
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "archive/location_reader.hpp"
#include "export/excerpt.hpp"
#include "replay/replay.hpp"

namespace mpitrace::analyzer {
namespace {

using Ref = std::uint32_t;
using std::uint32_t;
using std::uint64_t;
constexpr Ref no_ref = OTF2_UNDEFINED_UINT32;

/// Follows a rank ahead of the copy, since whether to keep a beginning depends on its end.
class Plan : public replay::RankConsumer {
public:
    Plan(const Excerpt& excerpt, const KeptEndpoints& endpoints, Rank rank)
        : selection_(excerpt.selection),
          endpoints_(endpoints),
          kept_(excerpt.source.definitions().ranks[rank].threads.size()) {}

    /// For a record of a call, a message or a collective.
    [[nodiscard]] bool keeps(std::size_t thread, uint64_t position) const {
        return position < kept_[thread].size() && kept_[thread][position];
    }

private:
    void left(const replay::Thread& thread, const Event& leave) override {
        if (!selection_.touches(thread.calls.back().from, leave.time)) return;
        keep(thread, thread.calls.back().position);
        keep(thread, leave.position);
    }
    void started(const replay::Thread& thread, const Event& event,
                 const replay::Endpoint& endpoint) override {
        if (endpoints_.has(endpoint)) keep(thread, event.position);
    }
    void ended(const replay::Thread& thread, const Event& event, const replay::Endpoint& endpoint) override {
        started(thread, event, endpoint);
    }
    void keep(const replay::Thread& thread, uint64_t position) {
        auto& bits = kept_[thread.number];
        if (bits.size() <= position) bits.resize(position + 1);
        bits[position] = true;
    }

    const Selection& selection_;
    const KeptEndpoints& endpoints_;
    std::vector<std::vector<bool>> kept_;
};

class EventCopier {
public:
    EventCopier(Excerpt& excerpt, const Plan& plan, Rank rank)
        : excerpt_(excerpt), plan_(plan), rank_(rank) {}

    void turn_to(std::size_t thread, const trace::Otf2Archive& out, OTF2_EvtWriter* writer) {
        thread_ = thread;
        out_ = &out;
        writer_ = writer;
    }
    void begin(Ticks time, uint64_t position, OTF2_AttributeList* attributes) {
        time_ = time;
        is_kept_ = plan_.keeps(thread_, position);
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

    /// A one-sided operation, whose last field matches it with its completion.
    template <auto record, class... Fields>
    void rma(Ref window, uint32_t target, Fields... fields) {
        const auto peer = new_target(window, target);
        if (peer != no_ref &&
            opens({Pending::rma, window, std::get<sizeof...(Fields) - 1>(std::tuple(fields...))}))
            always<record>(window, peer, fields...);
    }
    void rma_complete(Ref window, uint64_t id) {
        if (closes({Pending::rma, window, id})) always<OTF2_EvtWriter_RmaOpCompleteNonBlocking>(window, id);
    }
    void lock(Ref window, uint32_t target, uint64_t id, OTF2_LockType type) {
        const auto peer = new_target(window, target);
        const bool of_all = target == no_ref;
        if ((of_all || peer != no_ref) && opens({Pending::lock, window, target}))
            always<OTF2_EvtWriter_RmaRequestLock>(window, peer, id, type);
    }
    void unlock(Ref window, uint32_t target, uint64_t id) {
        if (closes({Pending::lock, window, target}))
            always<OTF2_EvtWriter_RmaReleaseLock>(window, new_target(window, target), id);
    }
    void io_begin(Ref file, OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags, uint64_t bytes,
                  uint64_t id) {
        if (opens({Pending::io, file, id}))
            always<OTF2_EvtWriter_IoOperationBegin>(file, mode, flags, bytes, id);
    }
    void io_issued(Ref file, uint64_t id) {
        if (pending_.contains({Pending::io, file, id})) always<OTF2_EvtWriter_IoOperationIssued>(file, id);
    }
    void io_complete(Ref file, uint64_t bytes, uint64_t id) {
        if (closes({Pending::io, file, id})) always<OTF2_EvtWriter_IoOperationComplete>(file, bytes, id);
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
    enum class Pending : std::uint8_t { rma, lock, io };
    using Key = std::tuple<Pending, Ref, uint64_t>;

    uint32_t new_target(Ref window, uint32_t target) {
        return excerpt_.new_peer(excerpt_.source.definitions().comm_of(WindowId{window}), rank_, target);
    }
    bool opens(const Key& key) {
        if (excerpt_.selection.covers(time_)) pending_.insert(key);
        return excerpt_.selection.covers(time_);
    }
    bool closes(const Key& key) { return pending_.erase(key) > 0; }

    Excerpt& excerpt_;
    const Plan& plan_;
    Rank rank_;
    std::size_t thread_ = 0;
    const trace::Otf2Archive* out_ = nullptr;
    OTF2_EvtWriter* writer_ = nullptr;
    Ticks time_ = 0;
    bool is_kept_ = false;
    OTF2_AttributeList* attributes_ = nullptr;
    std::map<Ref, OTF2_MetricValue> counters_;
    std::set<Key> pending_;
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
    COPY(RmaPut, rma);
    COPY(RmaGet, rma);
    COPY(RmaAtomic, rma);
    ON(RmaOpCompleteNonBlocking, rma_complete);
    ON(RmaRequestLock, lock);
    ON(RmaReleaseLock, unlock);
    ON(IoOperationBegin, io_begin);
    ON(IoOperationIssued, io_issued);
    ON(IoOperationComplete, io_complete);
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
    Plan plan(excerpt, kept, rank);
    replay::follow(excerpt.source, rank, plan);
    EventCopier copier(excerpt, plan, rank);
    const auto& threads = excerpt.source.definitions().ranks[rank].threads;
    for (std::size_t thread = 0; thread < threads.size(); ++thread)
        excerpt.events[threads[thread].id] = copy_location(excerpt, threads[thread], thread, copier);
}

}  // namespace mpitrace::analyzer
