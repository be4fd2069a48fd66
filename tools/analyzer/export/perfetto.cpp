#include "export/perfetto.hpp"

#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "archive/call_place.hpp"
#include "replay/timeline_visitor.hpp"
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

    TraceFile(const Archive& archive, StackTable& stacks, std::ostream& out)
        : definitions_(archive.definitions()), sites_(definitions_, stacks), out_(out) {}

    void add(const std::string& fields) { out_ << std::exchange(separator_, ",\n") << '{' << fields << '}'; }

    /// As JSON strings.
    const Words& words_for(CallId call) {
        const auto [entry, fresh] = words_.try_emplace(call.key());
        if (!fresh) return entry->second;
        const auto name = definitions_.name_of(call.region);
        return entry->second = {quote(name), quote(place_text(*sites_.at(call.context, name)))};
    }

private:
    const Definitions& definitions_;
    CallSites sites_;
    std::ostream& out_;
    const char* separator_ = "\n";
    std::unordered_map<std::uint64_t, Words> words_;
};

class RankWriter : public TimelineVisitor {
public:
    RankWriter(const Archive& archive, Rank own, std::uint64_t second_tid, const Selection& selection,
               const Pairing& pairing, TraceFile& file)
        : TimelineVisitor(archive, own),
          second_tid_(second_tid),
          selection_(selection),
          pairing_(pairing),
          file_(file) {}

    void write() {
        const auto& process = definitions().ranks[rank()];
        const auto describe = [&](std::uint32_t number, const char* what, const std::string& argument) {
            file_.add(fmt::format(R"("ph":"M","name":"{}",{},"args":{{{}}})", what, track(number), argument));
        };
        describe(0, "process_name", fmt::format(R"("name":"Rank {}")", rank()));
        describe(0, "process_sort_index", fmt::format(R"("sort_index":{})", rank()));
        describe(0, "process_labels", R"("labels":)" + quote(process.host));
        for (std::uint32_t number = 0; number < process.threads.size(); ++number)
            describe(number, "thread_name", fmt::format(R"("name":"Thread {}")", number));
        read();
        for (const auto& entry : live()) write_lifetime(entry.second, selection_.to, true);
        for (std::size_t kind = 0; kind < handle_kind_count; ++kind) open_counter(kind, false);
    }

private:
    /// The messages of an open call.
    struct Load {
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
        std::uint64_t messages = 0;
        Message last;
    };
    struct Counter {
        std::uint64_t at_start = 0;
        bool open = false;
    };

    // Perfetto takes 0 for the idle process, and expects a tid to be unique as in an operating system.
    [[nodiscard]] std::string track(std::uint32_t number) const {
        const std::uint64_t pid = rank() + 1;
        return fmt::format(R"("pid":{},"tid":{})", pid, number == 0 ? pid : second_tid_ + number - 1);
    }
    [[nodiscard]] std::uint64_t at(Ticks time) const {
        return nanoseconds_at(definitions().clock, selection_.clamp(time));
    }

    Load& load() {
        auto& loads = loads_[current_thread()];
        loads.resize(open_calls().size() + 1);
        return loads.back();
    }
    void add_message(const Message& message, std::uint64_t Load::*side) {
        auto& total = load();
        if (message.bytes != unknown_length) total.*side += message.bytes;
        ++total.messages;
        total.last = message;
    }
    void enter(const Event& event, RegionId region) override {
        TimelineVisitor::enter(event, region);
        load() = {};
    }
    void send(const Event& event, const Message& message) override {
        TimelineVisitor::send(event, message);
        add_message(message, &Load::sent);
    }
    void receive(const Event& event, const Message& message) override {
        TimelineVisitor::receive(event, message);
        add_message(message, &Load::received);
    }
    void collective_ended(const Event& /*event*/, const Collective& collective) override {
        load().sent += collective.sent;
        load().received += collective.received;
    }

    void call_ended(const OpenCall& call, const Event& leave) override {
        if (!selection_.touches(call.start, leave.time)) return;
        const auto& words = file_.words_for(call.id);
        const auto& total = loads_[current_thread()].at(open_calls().size() + 1);
        auto arguments = R"("site":)" + words.site;
        const auto add = [&](const char* key, auto value) {
            arguments += fmt::format(R"(,"{}":{})", key, value);
        };
        if (call.calls > 1) add("calls", call.calls);
        if (total.sent > 0) add("bytes_sent", total.sent);
        if (total.received > 0) add("bytes_received", total.received);
        if (total.messages > 1) add("messages", total.messages);
        if (total.messages == 1) {
            if (const auto peer = definitions().rank_of(total.last.comm, rank(), total.last.peer))
                add("peer", *peer);
            add("tag", total.last.tag);
        }
        if (leave.has(Attribute::failed)) add("failed", true);
        if (leave.has(Attribute::unfinished)) add("unfinished", true);
        const auto start = at(call.start);
        file_.add(fmt::format(R"("ph":"X","name":{},"cat":"{}",{},"ts":{},"dur":{},"args":{{{}}})",
                              words.name, family_names.at(index_of(call.family)), track(current_thread()),
                              microseconds(start), microseconds(std::max(at(leave.time), start) - start),
                              arguments));
    }

    // A flow binds to the slice around it. A send has its call's first instant and a receive its last, so
    // each is moved inwards, by more than a reader loses in rounding.
    void numbered(const MessageEnd& end) override {
        const auto number = pairing_.message(end);
        if (!number) return;
        constexpr std::uint64_t inset = 3;
        const auto time = end.sent ? at(end.time) + inset : std::max(at(end.time), inset) - inset;
        file_.add(fmt::format(R"({},"name":"message","cat":"message","id":{},{},"ts":{})",
                              end.sent ? R"("ph":"s")" : R"("ph":"f","bp":"e")", *number, track(end.thread),
                              microseconds(time)));
    }

    void handle_released(const Lifetime& handle, Ticks time) override { write_lifetime(handle, time, false); }

    void write_lifetime(const Lifetime& handle, Ticks end, bool open) {
        if (handle.kind != HandleKind::request || !selection_.touches(handle.made, end)) return;
        const auto& words = file_.words_for(handle.maker);
        const auto shared =
            fmt::format(R"("name":{}{}","cat":"request lifetime","id":"{}.{}",{})",
                        std::string_view(words.name).substr(0, words.name.size() - 1),
                        open ? " request, never released" : " request", rank(), handle.id, track(0));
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

    std::uint64_t second_tid_;
    const Selection& selection_;
    const Pairing& pairing_;
    TraceFile& file_;
    std::vector<std::vector<Load>> loads_{thread_count()};  ///< By thread and depth.
    std::array<Counter, handle_kind_count> counters_{};
};

}  // namespace

void write_perfetto(const Archive& archive, const Selection& selection, const Pairing& pairing,
                    StackTable& stacks, std::ostream& out) {
    const auto& job = archive.description();
    out << R"({"displayTimeUnit":"ns","otherData":{"schema":1,"job":)" << quote(job.name) << R"(,"command":)"
        << quote(job.command) << R"(},"traceEvents":[)";
    TraceFile file(archive, stacks, out);
    std::uint64_t free_tid = std::uint64_t{archive.ranks()} + 1;
    for (const auto rank : selection.ranks) {
        if (!out) return;
        RankWriter(archive, rank, free_tid, selection, pairing, file).write();
        free_tid += archive.definitions().ranks[rank].threads.size();
    }
    out << "\n]}\n";
}

}  // namespace mpitrace::analyzer::timeline
