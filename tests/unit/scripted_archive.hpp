// An archive that a test writes record by record, as docs/archive-format.md describes it.
#pragma once

#include <functional>
#include <map>
#include <variant>

#include "archive/archive.hpp"
#include "trace/convert/otf2_archive.hpp"

namespace mpitrace::analyzer {

class ScriptedArchive {
public:
    using Attributes = std::vector<std::pair<Attribute, std::uint64_t>>;
    /// Two lists of ranks make an inter-communicator.
    using Sides = std::vector<std::vector<std::uint64_t>>;

    /// Window 0 is on communicator 0.
    ScriptedArchive(Rank ranks, std::uint32_t threads, std::vector<Sides> comms, bool has_arguments);

    /// The records that follow are that thread's. Each has a later time than all before it.
    void turn_to(Rank rank, std::uint32_t thread = 0) { location_ = location_of(rank, thread); }
    void pass_time(Ticks ticks) { now_ += ticks; }
    /// From now on, records have the time that was last set.
    void set_time(Ticks time) {
        now_ = time;
        step_ = 0;
    }
    /// Gives a rank a property.
    void describe(Rank rank, const char* name, std::variant<std::string, std::uint64_t> value) {
        properties_.emplace_back(rank, name, std::move(value));
    }
    void leave_gaps(Rank rank) { has_gaps_[rank] = true; }

    /// `record` is one of OTF2's writers of events.
    template <class Record, class... Fields>
    void put(Record record, const Attributes& attributes, Fields... fields) {
        last_ = std::max(last_, now_ += step_);
        events_[location_].push_back({attributes, [=, time = now_](auto* writer, auto* list) {
                                          return record(writer, list, time, fields...);
                                      }});
    }
    void parameter(Parameter which, std::uint64_t value, const Attributes& attributes = {});
    void created(HandleKind kind, std::uint64_t id) { parameter(Parameter{created_parameter(kind)}, id); }
    void released(HandleKind kind, std::uint64_t id) { parameter(Parameter{released_parameter(kind)}, id); }
    void enter(const std::string& function, const Attributes& attributes = {});
    void leave(const Attributes& attributes = {});
    void call(
        const std::string& function, const std::function<void()>& records = [] {});

    /// Writes the mapping tables and clock offsets of each location.
    std::function<void(OTF2_DefWriter*)> define_locally = [](OTF2_DefWriter* /*writer*/) {};

    Ticks ticks_per_second = 1000;

    const Archive& finish();

private:
    using Write = std::function<OTF2_ErrorCode(OTF2_EvtWriter*, OTF2_AttributeList*)>;

    void write_events(const trace::Otf2Archive& out);
    void write_definitions(const trace::Otf2Archive& out);

    Rank ranks_;
    std::uint32_t threads_;
    std::vector<Sides> comms_;
    bool has_arguments_;
    std::vector<bool> has_gaps_;
    std::uint64_t location_ = 0;
    Ticks now_ = 0;
    Ticks step_ = 1;
    Ticks last_ = 0;
    std::vector<std::tuple<Rank, const char*, std::variant<std::string, std::uint64_t>>> properties_;
    std::map<std::string, std::uint32_t> regions_;
    std::map<std::uint64_t, std::vector<std::pair<Attributes, Write>>> events_;
    std::map<std::uint64_t, std::vector<std::uint32_t>> open_;
    ScratchFolder folder_;
    std::optional<Archive> archive_;
};

}  // namespace mpitrace::analyzer
