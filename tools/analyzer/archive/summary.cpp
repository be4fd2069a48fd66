#include "archive/summary.hpp"

#include <algorithm>
#include <utility>

#include "archive/events.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

template <class Value>
std::optional<Value> optional_of(const Event& event, Attribute attribute) {
    return event.has(attribute) ? std::optional(event.get(attribute, Value{})) : std::nullopt;
}

Ticks time_of(const Event& event) { return event.time - std::min(event.time, event.number(Attribute::age)); }

class Decoder : public EventVisitor {
public:
    Decoder(const std::function<void(const OpenHandle&)>& take, std::filesystem::path file)
        : take_(take), file_(std::move(file)) {}

    Summary summary;

    void parameter(const Event& event, Parameter parameter, std::uint64_t value) override {
        if (parameter != Parameter::history && parameter != Parameter::candidate) flush();
        const auto number = [&](Attribute attribute) { return event.number(attribute); };
        switch (parameter) {
            case Parameter::open_handle: return hold_handle(event, value);
            case Parameter::history:
                return handle_.history.push_back(
                    {enum_of<Step>(event, Attribute::step, step_names.size()), event.context(), value});
            case Parameter::candidate: return candidate(event, value);
            case Parameter::call_site:
                return summary.sites.push_back({kind_of(event),
                                                event.context(),
                                                value,
                                                number(Attribute::open),
                                                {number(Attribute::peak), number(Attribute::progress)}});
            case Parameter::growth:
                if (!summary.sites.empty())
                    summary.sites.back().growth.push_back({value, number(Attribute::progress)});
                return;
            case Parameter::misuse:
                if (number(Attribute::misuse) < misuse_names.size())
                    summary.misuses.push_back(misuse_of(event, value));
                return;
            case Parameter::world_attribute: return summary.world_attributes.push_back(event.context());
            case Parameter::pending_call:
                return summary.pending_calls.push_back({static_cast<std::uint32_t>(value), event.context(),
                                                        number(Attribute::age), transfer_of(event)});
            case Parameter::unshown_calls:
                return summary.unshown_calls.push_back({event.context(), value, number(Attribute::span),
                                                        number(Attribute::in_mpi), number(Attribute::peak),
                                                        number(Attribute::bytes), number(Attribute::capacity),
                                                        number(Attribute::moved)});
            case Parameter::run: summary.run = {value, number(Attribute::in_mpi)}; return;
            case Parameter::collectives_entered:
                summary.collectives_entered[event.get(Attribute::communicator, CommId::none)] = value;
                return;
            default: return;
        }
    }

    /// A handle is complete only when the next record starts.
    void flush() {
        if (!own_candidates_.empty()) list_own_candidates();
        if (std::exchange(holds_handle_, false)) take_(handle_);
    }

private:
    void candidate(const Event& event, std::uint64_t number) {
        if (number == 0) return own_candidates_.push_back(event.context());
        auto& lists = summary.candidate_lists;
        const auto list = number - 1;
        const bool is_entry = !event.has(Attribute::size);
        if (is_entry && list == lists.size()) lists.emplace_back();
        if (list >= lists.size() || event.number(Attribute::size) > lists[list].size())
            throw trace::Error(file_, "damaged: a list of candidates is missing");
        if (is_entry) return lists[list].push_back(event.context());
        handle_.candidates = {list, event.number(Attribute::size)};
    }
    /// Archives of format 1 can spell out the candidates of each handle.
    void list_own_candidates() {
        const auto [entry, added] =
            own_lists_.try_emplace(std::exchange(own_candidates_, {}), summary.candidate_lists.size());
        const auto& [sites, list] = *entry;
        handle_.candidates = {list, sites.size()};
        if (added) summary.candidate_lists.push_back(sites);
    }

    template <class Enum>
    [[nodiscard]] Enum enum_of(const Event& event, Attribute attribute, std::size_t count) const {
        if (event.number(attribute) >= count)
            throw trace::Error(file_, "damaged: unknown value in the summary");
        return event.get(attribute, Enum{});
    }
    [[nodiscard]] HandleKind kind_of(const Event& event) const {
        return enum_of<HandleKind>(event, Attribute::kind, handle_kind_count);
    }
    [[nodiscard]] Transfer transfer_of(const Event& event) const {
        return {enum_of<Operation>(event, Attribute::operation, operation_names.size()),
                event.get<std::uint32_t>(Attribute::flags, 0),
                event.get(Attribute::communicator, CommId::none),
                optional_of<std::int32_t>(event, Attribute::destination),
                event.get<std::int32_t>(Attribute::send_tag, 0),
                optional_of<std::uint64_t>(event, Attribute::bytes),
                optional_of<std::int32_t>(event, Attribute::source),
                event.get<std::int32_t>(Attribute::receive_tag, any_tag),
                event.number(Attribute::ordinal)};
    }
    [[nodiscard]] MisuseCount misuse_of(const Event& event, std::uint64_t times) const {
        return {event.get(Attribute::misuse, Misuse{}),
                event.has(Attribute::kind) ? std::optional(kind_of(event)) : std::nullopt,
                event.context(),
                event.get(Attribute::made_at, CallingContextId::none),
                event.get(Attribute::released_at, CallingContextId::none),
                times,
                optional_of<std::uint32_t>(event, Attribute::error_text),
                event.get<std::uint32_t>(Attribute::flags, 0),
                event.get<std::uint32_t>(Attribute::thread, 0),
                time_of(event)};
    }
    void hold_handle(const Event& event, std::uint64_t id) {
        holds_handle_ = true;
        handle_.id = id;
        handle_.kind = kind_of(event);
        handle_.context = event.context();
        handle_.made = time_of(event);
        handle_.thread = event.get<std::uint32_t>(Attribute::thread, 0);
        handle_.serial = event.number(Attribute::serial);
        handle_.size = optional_of<std::uint64_t>(event, Attribute::size);
        handle_.awaited_by = optional_of<std::uint32_t>(event, Attribute::awaited_by);
        handle_.transfer = transfer_of(event);
        handle_.history.clear();
        handle_.candidates = {};
    }

    const std::function<void(const OpenHandle&)>& take_;
    std::filesystem::path file_;
    bool holds_handle_ = false;
    OpenHandle handle_;
    std::vector<CallingContextId> own_candidates_;
    std::map<std::vector<CallingContextId>, std::size_t> own_lists_;
};

struct CallSpotter : EventVisitor {
    explicit CallSpotter(const Definitions& all) : definitions(all) {}

    void enter(const Event& event, RegionId id) override {
        const auto& region = definitions.regions[id];
        if (!region.is_mpi()) return;
        if (region.name == "MPI_Init" || region.name == "MPI_Init_thread") init = event.context();
        seen = true;
        if (event.time < last_time) return;
        last = event.context();
        last_time = event.time;
    }

    const Definitions& definitions;
    CallingContextId init = CallingContextId::none;
    CallingContextId last = CallingContextId::none;
    Ticks last_time = 0;
    bool seen = false;
};

/// The number of events before the summary, which ProgramEnd follows.
std::uint64_t timeline_length(const Process& process) {
    const auto events = process.threads.front().events;
    return events - std::min(events, process.summary_events + 1);
}

}  // namespace

Summary read_summary(const Archive& archive, Rank rank, const std::function<void(const OpenHandle&)>& take) {
    const auto& process = archive.definitions().ranks.at(rank);
    if (process.threads.empty()) return {};
    const auto& thread = process.threads.front();
    Decoder decoder(take, archive.file_of(thread, ".evt"));
    process.summary_events == 0 ? archive.verify(thread)
                                : read_events(archive, thread, decoder, {timeline_length(process)});
    decoder.flush();
    return std::move(decoder.summary);
}

CallingContextId read_first_call(const Archive& archive, Rank rank) {
    // Only a few queries and a session's calls can come before MPI_Init.
    constexpr std::uint64_t enough = 4096;
    const auto& process = archive.definitions().ranks.at(rank);
    CallSpotter spotter(archive.definitions());
    if (!process.threads.empty()) read_events(archive, process.threads.front(), spotter, {0, enough});
    return spotter.init;
}

CallingContextId read_last_call(const Archive& archive, Rank rank) {
    const auto& process = archive.definitions().ranks.at(rank);
    if (!process.timeline_gaps.empty()) return CallingContextId::none;
    CallSpotter spotter(archive.definitions());
    for (const auto& thread : process.threads) {
        auto end = &thread == process.threads.data() ? timeline_length(process) : thread.events;
        spotter.seen = false;
        // One Waitall can hold any number of events.
        for (std::uint64_t window = 256; end > 0 && !spotter.seen; window *= 16) {
            const auto count = std::min(end, window);
            end -= count;
            read_events(archive, thread, spotter, {end, count});
        }
    }
    return spotter.last;
}

}  // namespace mpitrace::analyzer
