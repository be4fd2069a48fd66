#include "export/perfetto.hpp"

#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "export/kept_endpoints.hpp"
#include "replay/replay.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer {
namespace {

/// What the ranks of one file share.
class TraceFile {
public:
    struct Names {
        std::string call;
        std::string site;
    };

    TraceFile(const Archive& archive, const Selection& part, StackTable& stacks, JsonStream& json)
        : definitions(archive.definitions()), selection(part), out(json), sites_(definitions, stacks) {
        std::uint64_t free_tid = std::uint64_t{archive.ranks()} + 1;
        for (const auto rank : selection.ranks)
            second_tids_[rank] = std::exchange(free_tid, free_tid + definitions.ranks[rank].threads.size());
    }

    const Definitions& definitions;
    const Selection& selection;
    JsonStream& out;

    // Perfetto takes 0 for the idle process, and expects a tid to be unique as in an operating system.
    JsonRecord& on_track(JsonRecord& event, Rank rank, std::uint32_t thread = 0) const {
        const std::uint64_t pid = rank + 1;
        return event.add("pid", pid).add("tid", thread == 0 ? pid : second_tids_.at(rank) + thread - 1);
    }
    /// In nanoseconds, which are thousandths of the format's unit.
    [[nodiscard]] std::uint64_t at(Ticks time) const {
        return nanoseconds_at(definitions.clock, selection.clamp(time));
    }

    const Names& names_of(replay::CallId call) {
        const auto [entry, fresh] = names_.try_emplace(call.key());
        if (!fresh) return entry->second;
        const auto name = definitions.name_of(call.region);
        return entry->second = {printable(name), printable(place_text(*sites_.at(call.context, name)))};
    }

private:
    CallSites sites_;
    std::unordered_map<std::uint64_t, Names> names_;
    std::unordered_map<Rank, std::uint64_t> second_tids_;
};

class FlowWriter : public SelectionConsumer {
public:
    explicit FlowWriter(TraceFile& file) : SelectionConsumer(file.selection), file_(file) {}

    // A flow binds to the slice around it. A send has its call's first instant and a receive its last, so
    // each is moved inwards, by more than a reader loses in rounding.
    void message(const replay::Message& message) override {
        if (!message.is_whole_in(selection_)) return;
        constexpr std::uint64_t inset = 3;
        const auto& [send, receive, certainty] = message;
        ++flows_;
        add(JsonRecord().add("ph", "s"), send.rank, send.thread, file_.at(send.time()) + inset);
        add(JsonRecord().add("ph", "f").add("bp", "e"), receive.rank, receive.completion.thread,
            std::max(file_.at(receive.time()), inset) - inset);
    }

private:
    void add(JsonRecord& event, Rank rank, std::uint32_t thread, std::uint64_t time) {
        event.add("name", "message").add("cat", "message").add("id", flows_);
        file_.out.add(file_.on_track(event, rank, thread).add_thousandths("ts", time));
    }

    TraceFile& file_;
    std::uint64_t flows_ = 0;
};

class RankWriter : public replay::RankConsumer {
public:
    RankWriter(Rank rank, TraceFile& file) : rank_(rank), selection_(file.selection), file_(file) {
        const auto& process = file.definitions.ranks[rank];
        loads_.resize(process.threads.size());
        const auto describe = [&](std::uint32_t thread, const char* what, const char* key,
                                  const auto& value) {
            file_.out.add(file_.on_track(JsonRecord().add("ph", "M").add("name", what), rank, thread)
                              .add("args", JsonRecord().add(key, value)));
        };
        describe(0, "process_name", "name", fmt::format("Rank {}", rank));
        describe(0, "process_sort_index", "sort_index", rank);
        describe(0, "process_labels", "labels", printable(process.host));
        for (std::uint32_t number = 0; number < process.threads.size(); ++number)
            describe(number, "thread_name", "name", fmt::format("Thread {}", number));
    }

private:
    /// The messages of an open call.
    struct Load {
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
        std::uint64_t messages = 0;
        Rank peer = 0;  ///< Of the last.
        std::int32_t tag = 0;
    };
    struct Counter {
        std::uint64_t at_start = 0;
        bool open = false;
    };

    /// Ends an event with its track and its time.
    JsonRecord& placed(JsonRecord& event, Ticks time, std::uint32_t thread = 0) const {
        return file_.on_track(event, rank_, thread).add_thousandths("ts", file_.at(time));
    }

    Load& load_of(const replay::Thread& thread) {
        auto& loads = loads_[thread.number];
        loads.resize(thread.calls.size() + 1);
        return loads.back();
    }
    void add_message(const replay::Thread& thread, const replay::Endpoint& end, std::uint64_t Load::*side) {
        auto& total = load_of(thread);
        if (end.bytes != unknown_length) total.*side += end.bytes;
        ++total.messages;
        total.peer = end.peer;
        total.tag = end.tag;
    }
    void entered(const replay::Thread& thread) override { load_of(thread) = {}; }
    void started(const replay::Thread& thread, const Event& /*event*/, const replay::Endpoint& end) override {
        if (end.kind == replay::Endpoint::Kind::send) add_message(thread, end, &Load::sent);
    }
    void ended(const replay::Thread& thread, const Event& /*event*/, const replay::Endpoint& end) override {
        if (end.kind == replay::Endpoint::Kind::receive && end.completed())
            add_message(thread, end, &Load::received);
    }
    void collective_moved(const replay::Thread& thread, const Event& /*event*/, replay::CallId /*starter*/,
                          const CollectiveRecord& collective) override {
        load_of(thread).sent += collective.sent;
        load_of(thread).received += collective.received;
    }

    void left(const replay::Thread& thread, const Event& leave) override {
        const auto& call = thread.calls.back();
        if (!selection_.touches(call.from, leave.time)) return;
        const auto& names = file_.names_of(call.id);
        const auto& total = load_of(thread);
        JsonRecord arguments;
        arguments.add("site", names.site);
        if (call.calls > 1) arguments.add("calls", call.calls);
        if (total.sent > 0) arguments.add("bytes_sent", total.sent);
        if (total.received > 0) arguments.add("bytes_received", total.received);
        if (total.messages > 1) arguments.add("messages", total.messages);
        if (total.messages == 1 && total.peer != replay::no_rank) arguments.add("peer", total.peer);
        if (total.messages == 1) arguments.add("tag", total.tag);
        if (leave.has(Attribute::failed)) arguments.add("failed", true);
        if (leave.has(Attribute::unfinished)) arguments.add("unfinished", true);
        JsonRecord event;
        event.add("ph", "X")
            .add("name", names.call)
            .add("cat", family_names.at(index_of(call.function->family)));
        const auto length = file_.at(std::max(leave.time, call.from)) - file_.at(call.from);
        file_.out.add(
            placed(event, call.from, thread.number).add_thousandths("dur", length).add("args", arguments));
    }

    void released(const Event& event, const replay::Handle& handle) override {
        write_lifetime(handle, event.time, false);
    }
    void never_released(const replay::Handle& handle) override {
        write_lifetime(handle, selection_.to, true);
    }
    void rank_ended(std::span<const replay::Thread> /*threads*/) override {
        for (std::size_t kind = 0; kind < handle_kind_count; ++kind) open_counter(kind, false);
    }

    void write_lifetime(const replay::Handle& handle, Ticks end, bool open) {
        if (handle.kind != HandleKind::request || !selection_.touches(handle.made, end)) return;
        const auto& names = file_.names_of(handle.maker);
        const auto name = names.call + (open ? " request, never released" : " request");
        const auto id = fmt::format("{}.{}", rank_, handle.id);
        const auto edge = [&](const char* phase, Ticks time) {
            JsonRecord event;
            placed(event.add("ph", phase).add("name", name).add("cat", "request lifetime").add("id", id),
                   time);
            return event;
        };
        file_.out.add(edge("b", handle.made).add("args", JsonRecord().add("site", names.site)));
        file_.out.add(edge("e", end));
    }

    void live_handles(const Event& event, HandleKind kind, std::uint64_t count) override {
        const auto index = index_of(kind);
        if (event.time <= selection_.from) {
            counters_[index].at_start = count;
        } else if (event.time <= selection_.to && open_counter(index, count > 0)) {
            write_counter(index, event.time, count);
        }
    }
    /// A kind that the rank never uses gets no track.
    bool open_counter(std::size_t kind, bool needed) {
        auto& counter = counters_[kind];
        if (!counter.open && (needed || counter.at_start > 0)) {
            counter.open = true;
            write_counter(kind, selection_.from, counter.at_start);
        }
        return counter.open;
    }
    /// Perfetto joins the name and the key into the track's name.
    void write_counter(std::size_t kind, Ticks time, std::uint64_t count) {
        const auto name = fmt::format("live {}", handle_kind_names[kind]);
        file_.out.add(placed(JsonRecord().add("ph", "C").add("name", name), time)
                          .add("args", JsonRecord().add("handles", count)));
    }

    Rank rank_;
    const Selection& selection_;
    TraceFile& file_;
    std::vector<std::vector<Load>> loads_;  ///< By thread and depth.
    std::array<Counter, handle_kind_count> counters_{};
};

}  // namespace

void verify_events(const Archive& archive, const Selection& selection) {
    const auto read = [&](Rank index) {
        EventVisitor nobody;
        for (const auto& thread : archive.definitions().ranks[selection.ranks[index]].threads)
            read_events(archive, thread, nobody);
        return [] {};
    };
    map_in_order(static_cast<Rank>(selection.ranks.size()), "verifying", read);
}

void write_perfetto(const Archive& archive, const Selection& selection, StackTable& stacks,
                    std::ostream& out) {
    const auto& job = archive.description();
    JsonStream json(out, JsonStream::Break::before_end);
    json.begin_object(
        {{"displayTimeUnit", "ns"},
         {"otherData", {{"schema", 1}, {"job", printable(job.name)}, {"command", printable(job.command)}}}});
    json.begin_array("traceEvents");
    TraceFile file(archive, selection, stacks, json);
    for (const auto rank : selection.ranks) {
        if (!out) return;
        RankWriter writer(rank, file);
        replay::follow(archive, rank, writer);
    }
    FlowWriter flows(file);
    replay::run(archive, flows);
    json.end();
    json.end();
}

}  // namespace mpitrace::analyzer
