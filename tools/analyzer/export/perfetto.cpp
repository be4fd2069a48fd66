#include "export/perfetto.hpp"

#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "archive/call_stack.hpp"
#include "export/kept_endpoints.hpp"
#include "replay/replay.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace mpitrace::analyzer::timeline {
namespace {

std::string quote(std::string_view text) { return json_text(printable(text)); }

std::string microseconds(std::uint64_t nanoseconds) {
    return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

/// What the ranks of one file share.
class TraceFile {
public:
    struct Words {
        std::string name;
        std::string site;
    };

    TraceFile(const Archive& archive, const Selection& part, StackTable& stacks, std::ostream& out)
        : definitions(archive.definitions()), selection(part), sites_(definitions, stacks), out_(out) {
        std::uint64_t free_tid = std::uint64_t{archive.ranks()} + 1;
        for (const auto rank : selection.ranks)
            second_tids_[rank] = std::exchange(free_tid, free_tid + definitions.ranks[rank].threads.size());
    }

    const Definitions& definitions;
    const Selection& selection;

    // Perfetto takes 0 for the idle process, and expects a tid to be unique as in an operating system.
    [[nodiscard]] std::string track(Rank rank, std::uint32_t thread) const {
        const std::uint64_t pid = rank + 1;
        return fmt::format(R"("pid":{},"tid":{})", pid,
                           thread == 0 ? pid : second_tids_.at(rank) + thread - 1);
    }
    [[nodiscard]] std::uint64_t at(Ticks time) const {
        return nanoseconds_at(definitions.clock, selection.clamp(time));
    }

    void add(const std::string& fields) { out_ << std::exchange(separator_, ",\n") << '{' << fields << '}'; }

    /// As JSON strings.
    const Words& words_for(replay::CallId call) {
        const auto [entry, fresh] = words_.try_emplace(call.key());
        if (!fresh) return entry->second;
        const auto name = definitions.name_of(call.region);
        return entry->second = {quote(name), quote(place_text(*sites_.at(call.context, name)))};
    }

private:
    CallSites sites_;
    std::ostream& out_;
    const char* separator_ = "\n";
    std::unordered_map<std::uint64_t, Words> words_;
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
        add(R"("ph":"s")", send.rank, send.thread, file_.at(send.time()) + inset);
        add(R"("ph":"f","bp":"e")", receive.rank, receive.completion.thread,
            std::max(file_.at(receive.time()), inset) - inset);
    }

private:
    void add(const char* phase, Rank rank, std::uint32_t thread, std::uint64_t time) {
        file_.add(fmt::format(R"({},"name":"message","cat":"message","id":{},{},"ts":{})", phase, flows_,
                              file_.track(rank, thread), microseconds(time)));
    }

    TraceFile& file_;
    std::uint64_t flows_ = 0;
};

class RankWriter : public replay::RankConsumer {
public:
    RankWriter(Rank rank, TraceFile& file) : rank_(rank), selection_(file.selection), file_(file) {
        const auto& process = file.definitions.ranks[rank];
        loads_.resize(process.threads.size());
        const auto describe = [&](std::uint32_t number, const char* what, const std::string& argument) {
            file_.add(fmt::format(R"("ph":"M","name":"{}",{},"args":{{{}}})", what, track(number), argument));
        };
        describe(0, "process_name", fmt::format(R"("name":"Rank {}")", rank_));
        describe(0, "process_sort_index", fmt::format(R"("sort_index":{})", rank_));
        describe(0, "process_labels", R"("labels":)" + quote(process.host));
        for (std::uint32_t number = 0; number < process.threads.size(); ++number)
            describe(number, "thread_name", fmt::format(R"("name":"Thread {}")", number));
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

    [[nodiscard]] std::string track(std::uint32_t thread) const { return file_.track(rank_, thread); }
    [[nodiscard]] std::uint64_t at(Ticks time) const { return file_.at(time); }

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
        const auto& words = file_.words_for(call.id);
        const auto& total = load_of(thread);
        auto arguments = R"("site":)" + words.site;
        const auto add = [&](const char* key, auto value) {
            arguments += fmt::format(R"(,"{}":{})", key, value);
        };
        if (call.calls > 1) add("calls", call.calls);
        if (total.sent > 0) add("bytes_sent", total.sent);
        if (total.received > 0) add("bytes_received", total.received);
        if (total.messages > 1) add("messages", total.messages);
        if (total.messages == 1) {
            if (total.peer != replay::no_rank) add("peer", total.peer);
            add("tag", total.tag);
        }
        if (leave.has(Attribute::failed)) add("failed", true);
        if (leave.has(Attribute::unfinished)) add("unfinished", true);
        const auto start = at(call.from);
        file_.add(fmt::format(R"("ph":"X","name":{},"cat":"{}",{},"ts":{},"dur":{},"args":{{{}}})",
                              words.name, family_names.at(index_of(call.function->family)),
                              track(thread.number), microseconds(start),
                              microseconds(std::max(at(leave.time), start) - start), arguments));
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
        const auto& words = file_.words_for(handle.maker);
        const auto shared =
            fmt::format(R"("name":{}{}","cat":"request lifetime","id":"{}.{}",{})",
                        std::string_view(words.name).substr(0, words.name.size() - 1),
                        open ? " request, never released" : " request", rank_, handle.id, track(0));
        file_.add(fmt::format(R"("ph":"b",{},"ts":{},"args":{{"site":{}}})", shared,
                              microseconds(at(handle.made)), words.site));
        file_.add(fmt::format(R"("ph":"e",{},"ts":{})", shared, microseconds(at(end))));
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
        file_.add(fmt::format(R"("ph":"C","name":"live {}",{},"ts":{},"args":{{"handles":{}}})",
                              handle_kind_names[kind], track(0), microseconds(at(time)), count));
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
    out << R"({"displayTimeUnit":"ns","otherData":{"schema":1,"job":)" << quote(job.name) << R"(,"command":)"
        << quote(job.command) << R"(},"traceEvents":[)";
    TraceFile file(archive, selection, stacks, out);
    for (const auto rank : selection.ranks) {
        if (!out) return;
        RankWriter writer(rank, file);
        replay::follow(archive, rank, writer);
    }
    FlowWriter flows(file);
    replay::run(archive, flows);
    out << "\n]}\n";
}

}  // namespace mpitrace::analyzer::timeline
