// An archive's global definitions, with references to strings and groups resolved.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "archive/traits.hpp"
#include "mpitrace/vocabulary.hpp"
#include "parallel/map_ranks.hpp"

namespace mpitrace::analyzer {

using Ticks = std::uint64_t;
enum class RegionId : std::uint32_t { none = UINT32_MAX };
enum class CallingContextId : std::uint32_t { none = UINT32_MAX };
enum class CommId : std::uint32_t { none = UINT32_MAX };
enum class WindowId : std::uint32_t { none = UINT32_MAX };
enum class FileId : std::uint32_t { none = UINT32_MAX };

/// Definitions by id. Ours count from 0, but other tools leave gaps of any size.
template <class Id, class Definition>
class DefinitionTable {
public:
    Definition& add(Id id, Definition definition) {
        if (index_of(id) == dense_.size()) return dense_.emplace_back(std::move(definition));
        return sparse_.emplace(id, std::move(definition)).first->second;
    }
    [[nodiscard]] const Definition* find(Id id) const { return find_in(*this, id); }
    [[nodiscard]] Definition* find(Id id) { return find_in(*this, id); }
    /// For an id that is not defined, the default.
    [[nodiscard]] const Definition& operator[](Id id) const {
        static const Definition none{};
        const auto* found = find(id);
        return found != nullptr ? *found : none;
    }
    [[nodiscard]] std::size_t size() const { return dense_.size() + sparse_.size(); }
    /// Calls visit(id, definition) for each.
    template <class Visit>
    void for_each(const Visit& visit) const {
        for (std::size_t id = 0; id < dense_.size(); ++id) visit(static_cast<Id>(id), dense_[id]);
        for (const auto& entry : sparse_) visit(entry.first, entry.second);
    }

private:
    template <class Table>
    static auto* find_in(Table& table, Id id) {
        if (index_of(id) < table.dense_.size()) return &table.dense_[index_of(id)];
        const auto found = table.sparse_.find(id);
        return found == table.sparse_.end() ? nullptr : &found->second;
    }

    std::deque<Definition> dense_;  // Not a vector: views into strings must outlast growth.
    std::unordered_map<Id, Definition> sparse_;
};

struct Region {
    std::string_view name;
    Family family = Family::region;  ///< For another tool's archive, as the name and role suggest.
    Traits traits = 0;

    [[nodiscard]] bool is(Traits any_of) const { return (traits & any_of) != 0; }
    [[nodiscard]] bool is_mpi() const { return family <= Family::other; }
};

struct CallingContext {
    RegionId region = RegionId::none;
    CallingContextId parent = CallingContextId::none;
    std::string_view file{};
    std::uint32_t line = 0;
    std::string_view module{};
    std::uint64_t offset = 0;
    bool inlined = false;
    bool python = false;
};

struct Group {
    std::vector<Rank> members;
    std::vector<Rank> sorted;  ///< Filled only for the first group of an inter-communicator.
    bool self = false;
    bool peers_are_ranks = false;  ///< OTF2_GROUP_FLAG_GLOBAL_MEMBERS
};

struct Communicator {
    std::string_view name;
    std::shared_ptr<const Group> group;
    std::shared_ptr<const Group> second_group;  ///< Of an inter-communicator.

    /// Its name, or "communicator 3" if it has none.
    [[nodiscard]] std::string label(CommId id) const {
        return name.empty() ? "communicator " + std::to_string(index_of(id)) : std::string(name);
    }
    /// These two are of both groups.
    [[nodiscard]] std::size_t size() const {
        return group->members.size() + (second_group ? second_group->members.size() : 0);
    }
    [[nodiscard]] std::vector<Rank> all_members() const {
        auto all = group->members;
        if (second_group) all.insert(all.end(), second_group->members.begin(), second_group->members.end());
        return all;
    }
    /// The group that the peers of `own` are in.
    [[nodiscard]] const Group& peers_of(Rank own) const;
    /// Who `peer` is when `own` names it; nothing if it is out of range.
    [[nodiscard]] std::optional<Rank> rank_of(Rank own, std::int64_t peer) const;
};

/// A window or a file.
struct SharedObject {
    CommId comm = CommId::none;
};

struct Location {
    std::uint64_t id = 0;
    std::uint64_t events = 0;
};

/// A rank. In another tool's archive it has only its host and threads.
struct Process {
    std::string_view host;
    std::vector<Location> threads;  ///< The main thread is first.
    Ending ending = Ending::missing;
    std::optional<std::int64_t> exit_status;
    WorldState world = WorldState::unused;
    std::string_view problem;
    std::string_view timeline_gaps;
    bool thread_multiple = false;
    bool others_asleep = false;  ///< At its end, no thread outside MPI could act of its own accord.
    std::uint64_t progress = 0;
    std::uint64_t summary_events = 0;
    bool has_arguments = false;  ///< Its timeline says what each call was given.
    Checks checks = Checks::unknown;
    std::vector<std::string_view> misuses;              ///< What the converter found: see property::misuse.
    std::vector<std::string_view> undescribed_modules;  ///< They hold buffers, and lack debug information.
    // Of its main thread, if it came to MPI_Finalize.
    std::string_view cores;  ///< Those that it may run on: "0-3,8".
    std::uint64_t preemptions = 0;
    std::uint64_t preempted_ns = 0;

    /// Whether it was seen from start to end.
    [[nodiscard]] bool whole() const { return ending == Ending::exited && problem.empty(); }
};

struct Clock {
    Ticks ticks_per_second = 1;
    Ticks start = 0;
    Ticks length = 0;

    [[nodiscard]] double seconds(Ticks ticks) const {
        return static_cast<double>(ticks) / static_cast<double>(ticks_per_second);
    }
};

/// Its string views point into `strings`, so it can be moved but not copied.
struct Definitions {
    Clock clock;
    std::vector<Process> ranks;
    bool asked_tag_limit = false;  ///< Some rank did.
    DefinitionTable<RegionId, Region> regions;
    DefinitionTable<CallingContextId, CallingContext> contexts;
    DefinitionTable<CommId, Communicator> communicators;
    DefinitionTable<WindowId, SharedObject> windows;
    DefinitionTable<FileId, SharedObject> files;
    std::unique_ptr<DefinitionTable<std::uint32_t, std::string>> strings =
        std::make_unique<DefinitionTable<std::uint32_t, std::string>>();

    /// Each of these is empty for an id that is not defined.
    [[nodiscard]] std::string_view string(std::uint32_t id) const { return (*strings)[id]; }
    [[nodiscard]] std::string_view name_of(RegionId region) const { return regions[region].name; }
    [[nodiscard]] std::string_view name_of(CallingContextId context) const {
        return name_of(contexts[context].region);
    }
    [[nodiscard]] CommId comm_of(WindowId window) const { return windows[window].comm; }
    [[nodiscard]] CommId comm_of(FileId file) const { return files[file].comm; }
    [[nodiscard]] std::optional<Rank> rank_of(CommId comm, Rank own, std::int64_t peer) const;
};

/// Throws trace::Error.
Definitions read_definitions(const std::filesystem::path& anchor, bool foreign);

}  // namespace mpitrace::analyzer
