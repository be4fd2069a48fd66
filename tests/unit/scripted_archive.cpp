#include "scripted_archive.hpp"

#include <numeric>

#include "archive/otf2.hpp"
#include "trace/checksums.hpp"

namespace mpitrace::analyzer {

ScriptedArchive::ScriptedArchive(Rank ranks, std::uint32_t threads, std::vector<Sides> comms,
                                 bool has_arguments)
    : ranks_(ranks),
      threads_(threads),
      comms_(std::move(comms)),
      has_arguments_(has_arguments),
      has_gaps_(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank) {
        for (std::uint32_t thread = 0; thread < threads; ++thread) events_[location_of(rank, thread)];
    }
}

void ScriptedArchive::parameter(Parameter which, std::uint64_t value, const Attributes& attributes) {
    put(OTF2_EvtWriter_ParameterUnsignedInt, attributes, static_cast<std::uint32_t>(which), value);
}

void ScriptedArchive::enter(const std::string& function, const Attributes& attributes) {
    const auto region =
        regions_.try_emplace(function, static_cast<std::uint32_t>(regions_.size())).first->second;
    open_[location_].push_back(region);
    put(OTF2_EvtWriter_Enter, attributes, region);
}

void ScriptedArchive::leave(const Attributes& attributes) {
    put(OTF2_EvtWriter_Leave, attributes, open_[location_].back());
    open_[location_].pop_back();
}

void ScriptedArchive::call(const std::string& function, const std::function<void()>& records) {
    enter(function);
    records();
    leave();
}

void ScriptedArchive::write_events(const trace::Otf2Archive& out) {
    const auto list = owned(OTF2_AttributeList_New(), OTF2_AttributeList_Delete);
    out.check(OTF2_Archive_OpenEvtFiles(out.get()));
    out.check(OTF2_Archive_OpenDefFiles(out.get()));
    for (const auto& [location, events] : events_) {
        auto* writer = out.check(OTF2_Archive_GetEvtWriter(out.get(), location));
        for (const auto& [attributes, write] : events) {
            for (const auto& [id, value] : attributes)
                out.check(OTF2_AttributeList_AddUint64(list.get(), static_cast<std::uint32_t>(id), value));
            out.check(write(writer, list.get()));
        }
        out.check(OTF2_Archive_CloseEvtWriter(out.get(), writer));
        auto* definitions = out.check(OTF2_Archive_GetDefWriter(out.get(), location));
        define_locally(definitions);
        out.check(OTF2_Archive_CloseDefWriter(out.get(), definitions));
    }
    out.check(OTF2_Archive_CloseEvtFiles(out.get()));
    out.check(OTF2_Archive_CloseDefFiles(out.get()));
}

void ScriptedArchive::write_definitions(const trace::Otf2Archive& out) {
    auto* writer = out.check(OTF2_Archive_GetGlobalDefWriter(out.get()));
    const auto define = [&](auto record, auto... fields) { out.check(record(writer, fields...)); };
    std::uint32_t strings = 0;
    const auto string = [&](std::string_view text) {
        define(OTF2_GlobalDefWriter_WriteString, strings, std::string(text).c_str());
        return strings++;
    };
    const auto unnamed = string("");
    constexpr auto none = OTF2_UNDEFINED_UINT32;
    define(OTF2_GlobalDefWriter_WriteClockProperties, ticks_per_second, 0U, std::max(now_, last_) + 1, 0U);
    for (const auto& [name, id] : regions_) {
        define(OTF2_GlobalDefWriter_WriteRegion, id, string(name), unnamed, string("p2p"),
               OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI, OTF2_REGION_FLAG_NONE, unnamed, 0U, 0U);
    }
    for (Rank rank = 0; rank < ranks_; ++rank) {
        define(OTF2_GlobalDefWriter_WriteLocationGroup, rank, unnamed, OTF2_LOCATION_GROUP_TYPE_PROCESS, none,
               none);
        const auto describe = [&](const char* name, std::string_view text) {
            define(OTF2_GlobalDefWriter_WriteLocationGroupProperty, rank, string(name), OTF2_TYPE_STRING,
                   OTF2_AttributeValue{.stringRef = string(text)});
        };
        describe(property::ending, "exited");
        if (has_arguments_) describe(property::records, records::arguments);
        if (has_gaps_[rank]) describe(property::timeline_gaps, "a test");
        define(OTF2_GlobalDefWriter_WriteLocationGroupProperty, rank, string(property::thread_multiple),
               OTF2_TYPE_UINT64, OTF2_AttributeValue{.uint64 = threads_ > 1 ? 1U : 0U});
    }
    for (const auto& [rank, name, value] : properties_) {
        const auto* text = std::get_if<std::string>(&value);
        define(OTF2_GlobalDefWriter_WriteLocationGroupProperty, rank, string(name),
               text != nullptr ? OTF2_TYPE_STRING : OTF2_TYPE_UINT64,
               text != nullptr ? OTF2_AttributeValue{.stringRef = string(*text)}
                               : OTF2_AttributeValue{.uint64 = std::get<std::uint64_t>(value)});
    }
    for (const auto& [location, events] : events_) {
        define(OTF2_GlobalDefWriter_WriteLocation, location, unnamed, OTF2_LOCATION_TYPE_CPU_THREAD,
               events.size(), static_cast<Rank>(location));
    }
    std::uint32_t groups = 0;
    const auto group = [&](OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
        define(OTF2_GlobalDefWriter_WriteGroup, groups, unnamed, type, OTF2_PARADIGM_MPI,
               OTF2_GROUP_FLAG_NONE, static_cast<std::uint32_t>(members.size()), members.data());
        return groups++;
    };
    std::vector<std::uint64_t> main_threads(ranks_);
    std::iota(main_threads.begin(), main_threads.end(), 0);
    group(OTF2_GROUP_TYPE_COMM_LOCATIONS, main_threads);
    for (std::uint32_t id = 0; id < comms_.size(); ++id) {
        const auto first = group(OTF2_GROUP_TYPE_COMM_GROUP, comms_[id].front());
        if (comms_[id].size() == 1) {
            define(OTF2_GlobalDefWriter_WriteComm, id, unnamed, first, none, OTF2_COMM_FLAG_NONE);
        } else {
            define(OTF2_GlobalDefWriter_WriteInterComm, id, unnamed, first,
                   group(OTF2_GROUP_TYPE_COMM_GROUP, comms_[id].back()), none, OTF2_COMM_FLAG_NONE);
        }
    }
    define(OTF2_GlobalDefWriter_WriteRmaWin, 0U, unnamed, 0U, OTF2_RMA_WIN_FLAG_NONE);
}

const Archive& ScriptedArchive::finish() {
    const auto folder = folder_.path() / "job";
    trace::Otf2Archive out(folder, trace::Otf2Archive::Part::global);
    write_events(out);
    write_definitions(out);
    out.close();
    trace::Checksums checksums;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file())
            checksums.add(entry.path().lexically_relative(folder), trace::digest_file(entry));
    }
    checksums.write(folder);
    return archive_.emplace(JobPath{folder}, Archive::Foreign::refuse);
}

}  // namespace mpitrace::analyzer
