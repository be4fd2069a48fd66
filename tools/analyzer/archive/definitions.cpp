#include "archive/definitions.hpp"

#include <algorithm>
#include <map>

#include "archive/otf2.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {
namespace {

/// Each ends with an empty line.
std::vector<std::string_view> paragraphs_of(std::string_view text) {
    std::vector<std::string_view> paragraphs;
    for (std::size_t end = 0; (end = text.find("\n\n")) != text.npos; text.remove_prefix(end + 2))
        paragraphs.push_back(text.substr(0, end));
    return paragraphs;
}

using Ref = std::uint32_t;

template <class Enum, std::size_t count>
std::optional<Enum> named(const std::array<std::string_view, count>& names, std::string_view name) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) return std::nullopt;
    return static_cast<Enum>(found - names.begin());
}

bool has_word(std::string_view words, std::string_view word) {
    return (' ' + std::string(words) + ' ').find(' ' + std::string(word) + ' ') != std::string::npos;
}

Family foreign_family(std::string_view name, OTF2_RegionRole role) {
    if (!name.starts_with("MPI_") && !name.starts_with("mpi_")) return Family::region;
    switch (role) {
        case OTF2_REGION_ROLE_POINT2POINT: return Family::p2p;
        case OTF2_REGION_ROLE_BARRIER:
        case OTF2_REGION_ROLE_COLL_ONE2ALL:
        case OTF2_REGION_ROLE_COLL_ALL2ONE:
        case OTF2_REGION_ROLE_COLL_ALL2ALL:
        case OTF2_REGION_ROLE_COLL_OTHER: return Family::collective;
        case OTF2_REGION_ROLE_RMA: return Family::rma;
        case OTF2_REGION_ROLE_FILE_IO: return Family::io;
        default: return Family::other;
    }
}

/// Takes OTF2's records, in which a definition precedes its uses.
class Builder {
public:
    explicit Builder(bool foreign) : foreign_(foreign) {}

    void clock(Ticks resolution, Ticks start, Ticks length, std::uint64_t /*real_time*/) {
        result_.clock = {std::max<Ticks>(resolution, 1), start, length};
    }
    void string(Ref id, const char* text) { result_.strings->add(id, text); }
    void node(Ref id, Ref name, Ref /*kind*/, Ref /*parent*/) { hosts_[id] = result_.string(name); }
    void process(Ref id, Ref /*name*/, OTF2_LocationGroupType type, Ref node, Ref /*creator*/) {
        if (type == OTF2_LOCATION_GROUP_TYPE_PROCESS) processes_[id].host = hosts_[node];
    }
    void location(std::uint64_t id, Ref /*name*/, OTF2_LocationType type, std::uint64_t events, Ref process) {
        const auto owner = processes_.find(process);
        if (owner == processes_.end() || type != OTF2_LOCATION_TYPE_CPU_THREAD) return;
        if (owners_.emplace(id, process).second) owner->second.threads.push_back({id, events});
    }
    void region(Ref id, Ref name, Ref /*canonical*/, Ref description, OTF2_RegionRole role,
                OTF2_Paradigm /*paradigm*/, OTF2_RegionFlag /*flags*/, Ref /*file*/, std::uint32_t /*first*/,
                std::uint32_t /*last*/) {
        const auto text = result_.string(name);
        const auto family =
            foreign_ ? std::nullopt : named<Family>(family_names, result_.string(description));
        auto& added = result_.regions.add(RegionId{id}, {text, family.value_or(foreign_family(text, role))});
        if (added.is_mpi()) added.traits = traits_of(std::string(text));
    }
    void source_line(Ref id, Ref file, std::uint32_t line) { lines_[id] = {result_.string(file), line}; }
    void context(Ref id, Ref region, Ref source_line, Ref parent) {
        const auto line = lines_[source_line];
        result_.contexts.add(CallingContextId{id},
                             {RegionId{region}, CallingContextId{parent}, line.first, line.second});
    }
    void context_property(Ref id, Ref name, OTF2_Type type, OTF2_AttributeValue value) {
        auto* context = result_.contexts.find(CallingContextId{id});
        if (context == nullptr) return;
        const auto key = result_.string(name);
        if (key == property::module) context->module = result_.string(value.stringRef);
        if (key == property::offset) context->offset = integer_of(type, value);
        if (key == property::inlined) context->inlined = integer_of(type, value) != 0;
        if (key == property::language) context->python = result_.string(value.stringRef) == "python";
    }
    void process_property(Ref id, Ref name, OTF2_Type type, OTF2_AttributeValue value) {
        const auto found = processes_.find(id);
        if (found == processes_.end()) return;
        auto& rank = found->second;
        const auto key = result_.string(name);
        const auto text = type == OTF2_TYPE_STRING ? result_.string(value.stringRef) : "";
        const auto number = integer_of(type, value);
        if (key == property::ending)
            rank.ending = named<Ending>(ending_names, text).value_or(Ending::damaged);
        if (key == property::exit_status) rank.exit_status = static_cast<std::int64_t>(number);
        if (key == property::world)
            rank.world = named<WorldState>(world_state_names, text).value_or(rank.world);
        if (key == property::problem) rank.problem = text;
        if (key == property::timeline_gaps) rank.timeline_gaps = text;
        if (key == property::thread_multiple) rank.thread_multiple = number != 0;
        if (key == property::others_asleep) rank.others_asleep = number != 0;
        if (key == property::progress) rank.progress = number;
        if (key == property::summary_events) rank.summary_events = number;
        if (key == property::cores) rank.cores = text;
        if (key == property::preemptions) rank.preemptions = number;
        if (key == property::preempted_ns) rank.preempted_ns = number;
        if (key == property::records) rank.has_arguments = has_word(text, records::arguments);
        if (key == property::checks)
            rank.checks = named<Checks>(checks_names, text).value_or(Checks::unknown);
        if (key == property::asked_tag_limit) result_.asked_tag_limit = true;
        if (key == property::misuse) rank.misuses = paragraphs_of(text);
        if (key == property::no_debug_information) rank.undescribed_modules = paragraphs_of(text);
    }
    void group(Ref id, Ref /*name*/, OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
               std::uint32_t size, const std::uint64_t* members) {
        if (paradigm != OTF2_PARADIGM_MPI) return;
        if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && main_threads_.empty()) {
            main_threads_.assign(members, members + size);
        }
        if (type != OTF2_GROUP_TYPE_COMM_GROUP && type != OTF2_GROUP_TYPE_COMM_SELF) return;
        auto& group = *(groups_[id] = std::make_shared<Group>());
        group.members.assign(members, members + size);
        group.self = type == OTF2_GROUP_TYPE_COMM_SELF;
        group.peers_are_ranks = (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0;
    }
    void comm(Ref id, Ref name, Ref group, Ref /*parent*/, OTF2_CommFlag /*flags*/) {
        if (groups_[group])
            result_.communicators.add(CommId{id}, {result_.string(name), groups_[group], nullptr});
    }
    void inter_comm(Ref id, Ref name, Ref first, Ref second, Ref /*parent*/, OTF2_CommFlag /*flags*/) {
        const auto group = groups_[first];
        if (!group || !groups_[second]) return;
        if (group->sorted.empty()) {
            group->sorted = group->members;
            std::sort(group->sorted.begin(), group->sorted.end());
        }
        result_.communicators.add(CommId{id}, {result_.string(name), group, groups_[second]});
    }
    void window(Ref id, Ref /*name*/, Ref comm, OTF2_RmaWinFlag /*flags*/) {
        result_.windows.add(WindowId{id}, {CommId{comm}});
    }
    void file(Ref id, Ref /*name*/, Ref /*path*/, OTF2_IoParadigmRef /*paradigm*/,
              OTF2_IoHandleFlag /*flags*/, Ref comm, Ref /*parent*/) {
        result_.files.add(FileId{id}, {CommId{comm}});
    }

    Definitions finish() && {
        for (const auto main_thread : main_threads_) {
            const auto owner = owners_.find(main_thread);
            auto process = owner == owners_.end() ? decltype(processes_)::node_type{}
                                                  : processes_.extract(owner->second);
            add_rank(process ? std::move(process.mapped()) : Process{}, main_thread);
        }
        if (main_threads_.empty()) {
            for (auto& entry : processes_) add_rank(std::move(entry.second), OTF2_UNDEFINED_LOCATION);
        }
        return std::move(result_);
    }

private:
    void add_rank(Process process, std::uint64_t main_thread) {
        std::ranges::sort(process.threads, {},
                          [&](const Location& of) { return std::pair(of.id != main_thread, of.id); });
        if (foreign_) process.ending = Ending::exited;
        result_.ranks.push_back(std::move(process));
    }

    bool foreign_;
    Definitions result_;
    std::unordered_map<Ref, std::string_view> hosts_;
    std::map<Ref, Process> processes_;
    std::unordered_map<std::uint64_t, Ref> owners_;
    std::vector<std::uint64_t> main_threads_;
    std::unordered_map<Ref, std::pair<std::string_view, std::uint32_t>> lines_;
    std::unordered_map<Ref, std::shared_ptr<Group>> groups_;
};

void set_callbacks(OTF2_GlobalDefReaderCallbacks* all) {
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(all, to_method<&Builder::clock>);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(all, to_method<&Builder::string>);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(all, to_method<&Builder::node>);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(all, to_method<&Builder::process>);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(all,
                                                                   to_method<&Builder::process_property>);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(all, to_method<&Builder::location>);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(all, to_method<&Builder::region>);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(all, to_method<&Builder::source_line>);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(all, to_method<&Builder::context>);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextPropertyCallback(all,
                                                                    to_method<&Builder::context_property>);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(all, to_method<&Builder::group>);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(all, to_method<&Builder::comm>);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(all, to_method<&Builder::inter_comm>);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(all, to_method<&Builder::window>);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(all, to_method<&Builder::file>);
}

}  // namespace

const Group& Communicator::peers_of(Rank own) const {
    const bool in_first = second_group && std::binary_search(group->sorted.begin(), group->sorted.end(), own);
    return in_first ? *second_group : *group;
}

std::optional<Rank> Communicator::rank_of(Rank own, std::int64_t peer) const {
    const auto& peers = peers_of(own);
    if (peer < 0) return std::nullopt;
    if (peers.self) return peer == 0 ? std::optional(own) : std::nullopt;
    if (peers.peers_are_ranks) return static_cast<Rank>(peer);
    const auto index = static_cast<std::size_t>(peer);
    return index < peers.members.size() ? std::optional(peers.members[index]) : std::nullopt;
}

std::optional<Rank> Definitions::rank_of(CommId comm, Rank own, std::int64_t peer) const {
    const auto* found = communicators.find(comm);
    const auto rank = found != nullptr ? found->rank_of(own, peer) : std::nullopt;
    return rank && *rank < ranks.size() ? rank : std::nullopt;
}

Definitions read_definitions(const std::filesystem::path& anchor, bool foreign) {
    const auto file = std::filesystem::path(anchor).replace_extension(".def");
    Builder builder(foreign);
    read_global_definitions(open_otf2(anchor).get(), file, set_callbacks, &builder);
    auto definitions = std::move(builder).finish();
    if (definitions.ranks.empty()) throw trace::Error(file, "defines no process");
    if (definitions.ranks.size() > limit::ranks) {
        throw trace::Error(file, "has more than the limit of " + std::to_string(limit::ranks) + " ranks");
    }
    return definitions;
}

}  // namespace mpitrace::analyzer
