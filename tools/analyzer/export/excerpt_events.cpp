// Copies each kind of event that mpitrace writes. Records that belong together are kept together, and those
// of them outside the window are moved to its edge.
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "archive/location_reader.hpp"
#include "export/excerpt.hpp"

namespace mpitrace::analyzer::timeline {
namespace {

using Ref = std::uint32_t;
using std::uint32_t;
using std::uint64_t;
constexpr Ref no_ref = OTF2_UNDEFINED_UINT32;

/// One bit for each record of a kind: whether to keep it.
class Choices {
public:
    explicit Choices(std::size_t threads) : kept_(threads), positions_(threads) {}

    void keep(Record first, Record last) {
        for (const auto record : {first, last}) {
            auto& bits = kept_[record.thread];
            if (bits.size() <= record.number) bits.resize(record.number + 1);
            bits[record.number] = true;
        }
    }
    bool next(std::size_t thread) {
        const auto number = positions_[thread]++;
        return number < kept_[thread].size() && kept_[thread][number];
    }

private:
    std::vector<std::vector<bool>> kept_;
    std::vector<std::size_t> positions_;
};

/// Reads a rank ahead of the copy, since whether to keep a beginning depends on its end.
class Plan : public TransferNumbering {
public:
    Plan(const Excerpt& excerpt, const Pairing& pairing, Rank own)
        : TransferNumbering(excerpt.source, own), selection_(excerpt.selection), pairing_(pairing) {}
    Choices calls{thread_count()};
    Choices messages{thread_count()};
    Choices collectives{thread_count()};

private:
    void enter(const Event& event, RegionId /*region*/) override {
        auto& stack = stacks_[current_thread()];
        stack.open.emplace_back(event.time, Record{current_thread(), stack.records++});
    }
    void leave(const Event& event, RegionId /*region*/) override {
        auto& [records, open] = stacks_[current_thread()];
        const Record record{current_thread(), records++};
        if (open.empty()) return;
        if (selection_.touches(open.back().first, event.time)) calls.keep(open.back().second, record);
        open.pop_back();
    }
    void numbered(const MessageEnd& end) override {
        if (pairing_.message(end) || (pairing_.lone(end) && selection_.covers(end.time)))
            messages.keep(end.first_record, end.last_record);
    }
    void took_part(const Part& part) override {
        if (pairing_.has_collective(part.channel, part.ordinal))
            collectives.keep(part.first_record, part.last_record);
    }

    const Selection& selection_;
    const Pairing& pairing_;
    struct Stack {
        uint64_t records = 0;
        std::vector<std::pair<Ticks, Record>> open;
    };
    std::vector<Stack> stacks_{thread_count()};
};

class EventCopier {
public:
    EventCopier(Excerpt& excerpt, Plan& plan, Rank rank) : excerpt_(excerpt), plan_(plan), rank_(rank) {}
    CallbackGuard guard;

    void turn_to(std::size_t thread) { thread_ = thread; }
    void start(const trace::Otf2Archive& out, OTF2_EvtWriter* writer) {
        out_ = &out;
        writer_ = writer;
    }
    void begin(Ticks time, OTF2_AttributeList* attributes) {
        time_ = time;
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

    void enter(Ref region) {
        in_kept_call_.push_back(plan_.calls.next(thread_));
        in_call<OTF2_EvtWriter_Enter>(region);
    }
    void leave(Ref region) {
        if (plan_.calls.next(thread_)) always<OTF2_EvtWriter_Leave>(region);
        if (!in_kept_call_.empty()) in_kept_call_.pop_back();
    }
    template <auto record, class... Fields>
    void in_call(Fields... fields) {
        if (!in_kept_call_.empty() && in_kept_call_.back()) always<record>(fields...);
    }

    template <auto record, class... Fields>
    void message(uint32_t peer, Ref comm, Fields... fields) {
        if (plan_.messages.next(thread_))
            always<record>(excerpt_.new_peer(CommId{comm}, rank_, peer), comm, fields...);
    }
    template <auto record>
    void request(uint64_t id) {
        if (plan_.messages.next(thread_)) always<record>(id);
    }
    template <auto record, class... Fields>
    void collective_begin(Fields... fields) {
        if (plan_.collectives.next(thread_)) always<record>(fields...);
    }
    template <auto record, class... Fields>
    void collective_end(OTF2_CollectiveOp op, Ref comm, uint32_t root, Fields... fields) {
        if (root < OTF2_COLLECTIVE_ROOT_THIS_GROUP) root = excerpt_.new_peer(CommId{comm}, rank_, root);
        collective_begin<record>(op, comm, root, fields...);
    }

    /// A one-sided operation, whose last field matches it with its completion.
    template <auto record, class... Fields>
    void rma(Ref window, uint32_t target, Fields... fields) {
        const auto peer = excerpt_.new_peer(excerpt_.comm_of(window), rank_, target);
        if (peer != no_ref &&
            opens({Pending::rma, window, std::get<sizeof...(Fields) - 1>(std::tuple(fields...))}))
            always<record>(window, peer, fields...);
    }
    void rma_complete(Ref window, uint64_t id) {
        if (closes({Pending::rma, window, id})) always<OTF2_EvtWriter_RmaOpCompleteNonBlocking>(window, id);
    }
    void lock(Ref window, uint32_t target, uint64_t id, OTF2_LockType type) {
        const auto peer = excerpt_.new_peer(excerpt_.comm_of(window), rank_, target);
        const bool of_all = target == no_ref;
        if ((of_all || peer != no_ref) && opens({Pending::lock, window, target}))
            always<OTF2_EvtWriter_RmaRequestLock>(window, peer, id, type);
    }
    void unlock(Ref window, uint32_t target, uint64_t id) {
        const auto peer = excerpt_.new_peer(excerpt_.comm_of(window), rank_, target);
        if (closes({Pending::lock, window, target})) always<OTF2_EvtWriter_RmaReleaseLock>(window, peer, id);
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
        // The summary is about the whole run.
        if (id >= index_of(Parameter::unknown_receive) && excerpt_.selection.covers(time_))
            always<OTF2_EvtWriter_ParameterUnsignedInt>(id, value);
    }

private:
    enum class Pending : std::uint8_t { rma, lock, io };
    using Key = std::tuple<Pending, Ref, uint64_t>;

    bool opens(const Key& key) {
        if (excerpt_.selection.covers(time_)) pending_.insert(key);
        return excerpt_.selection.covers(time_);
    }
    bool closes(const Key& key) { return pending_.erase(key) > 0; }

    Excerpt& excerpt_;
    Plan& plan_;
    Rank rank_;
    std::size_t thread_ = 0;
    const trace::Otf2Archive* out_ = nullptr;
    OTF2_EvtWriter* writer_ = nullptr;
    Ticks time_ = 0;
    OTF2_AttributeList* attributes_ = nullptr;
    std::vector<bool> in_kept_call_;
    std::map<Ref, OTF2_MetricValue> counters_;
    std::set<Key> pending_;
};

/// `Action` is a lambda without captures that takes the copier and the record's fields.
template <class Action, class... Fields>
OTF2_CallbackCode take(OTF2_LocationRef /*location*/, Ticks time, uint64_t /*position*/, void* data,
                       OTF2_AttributeList* attributes, Fields... fields) {
    auto& copier = *static_cast<EventCopier*>(data);
    return copier.guard.run([&] {
        copier.begin(time, attributes);
        Action{}(copier, fields...);
    });
}

void set_callbacks(OTF2_EvtReaderCallbacks* all) {
#define ON(Record, method)                                                                          \
    const auto on_##Record = [](EventCopier& copier, auto... fields) { copier.method(fields...); }; \
    OTF2_EvtReaderCallbacks_Set##Record##Callback(all, take<decltype(on_##Record)>)
#define COPY(Record, rule) ON(Record, rule<OTF2_EvtWriter_##Record>)
    ON(Enter, enter);
    ON(Leave, leave);
    COPY(MpiSend, message);
    COPY(MpiIsend, message);
    COPY(MpiRecv, message);
    COPY(MpiIrecv, message);
    COPY(MpiIsendComplete, request);
    COPY(MpiIrecvRequest, request);
    COPY(MpiRequestCancelled, request);
    COPY(MpiCollectiveBegin, collective_begin);
    COPY(NonBlockingCollectiveRequest, collective_begin);
    COPY(MpiCollectiveEnd, collective_end);
    COPY(NonBlockingCollectiveComplete, collective_end);
    COPY(RmaCollectiveBegin, in_call);
    COPY(RmaCollectiveEnd, in_call);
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
uint64_t copy_location(const Excerpt& excerpt, const Location& location, EventCopier& copier) {
    // The reader comes first: opening it takes OTF2's one error callback, which the writer needs.
    std::optional<LocationReader> reader;
    if (location.events > 0) reader.emplace(excerpt.source, location);
    trace::Otf2Archive out(excerpt.folder, trace::Otf2Archive::Part::locations);
    out.check(OTF2_Archive_OpenEvtFiles(out.get()));
    auto* writer = out.check(OTF2_Archive_GetEvtWriter(out.get(), location.id));
    if (reader) {
        copier.start(out, writer);
        const auto file = excerpt.source.file_of(location, ".evt");
        const Otf2Owner<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> callbacks(
            OTF2_EvtReaderCallbacks_New());
        set_callbacks(callbacks.get());
        expect_success(OTF2_EvtReader_SetCallbacks(reader->get(), callbacks.get(), &copier), file);
        uint64_t read = 0;
        const auto code = OTF2_EvtReader_ReadEvents(reader->get(), location.events, &read);
        copier.guard.rethrow();
        expect_success(code, file);
    }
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

void copy_events(Excerpt& excerpt, const Pairing& pairing, Rank rank) {
    Plan plan(excerpt, pairing, rank);
    plan.read();
    EventCopier copier(excerpt, plan, rank);
    const auto& threads = excerpt.source.definitions().ranks[rank].threads;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
        copier.turn_to(thread);
        excerpt.events[threads[thread].id] = copy_location(excerpt, threads[thread], copier);
    }
}

}  // namespace mpitrace::analyzer::timeline
