#pragma once

#include <deque>
#include <filesystem>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/journal/cells.hpp"
#include "trace/journal/receipt_cells.hpp"

namespace mpitrace::trace {

struct Module {
    Language language;
    std::string_view path;
    std::string_view detail;
};

struct Site {
    std::string_view name;
    Family family;
    Role role;
    std::span<const Frame> stack;
};

/// A ledger or a receipt as read from its file. Every id, length and enumerator in it has been checked.
class Ledger {
public:
    /// Throws Error.
    static Ledger read(const std::filesystem::path& path);
    /// `path` is for messages, and to find the logs.
    Ledger(std::filesystem::path file, std::string image);
    Ledger(Ledger&&) = default;

    /// Null for one that the ledger no longer holds. The index is its position in `contexts`.
    struct Context {
        const ContextCell* cell = nullptr;
        std::uint32_t index = 0;
    };
    [[nodiscard]] Context context(ContextId id) const {
        const auto found = context_by_id_.find(id);
        return found != context_by_id_.end() ? found->second : Context{};
    }
    [[nodiscard]] bool has(SiteId site) const { return index_of(site) < sites.size(); }
    /// Also of a handle that has no such cell, and with its first step.
    [[nodiscard]] DetailsCell details_of(const HandleCell& handle) const;
    [[nodiscard]] std::string_view text(Topic topic) const { return texts_.at(index_of(topic)); }

    std::filesystem::path path;
    Header header;
    std::vector<Module> modules;
    std::vector<Site> sites;
    std::vector<std::string_view> strings;     ///< That of StringId 1 is the first.
    std::vector<const ContextCell*> contexts;  ///< Parents first.
    std::vector<const Cell*> definitions;      ///< The cells behind the above, and the texts.
    std::vector<const ThreadCell*> threads;
    std::vector<std::string_view> buffers;  ///< One for each thread.
    const CutCell* cut = nullptr;
    std::vector<std::vector<const WindowCell*>> windows;  ///< By thread.
    std::vector<const HandleCell*> handles;
    std::vector<const GuessCell*> guesses;
    std::vector<const TallyCell*> tallies;
    std::vector<const MilestoneCell*> milestones;
    std::vector<const MisuseCell*> misuses;
    std::vector<const WorldAttributeCell*> world_attributes;
    std::vector<const BindingCell*> bindings;
    std::vector<const PlacementCell*> placements;
    const SchedulingCell* scheduling = nullptr;
    std::string_view cores;
    std::vector<const TaskCell*> tasks;
    /// Not from the file: trace::awake_threads at the time of `header.last`.
    std::vector<std::uint32_t> awake = {TaskCell::no_thread};
    const ConversionCell* conversion = nullptr;
    std::vector<const LocationCell*> locations;
    std::vector<const MarkerCell*> markers;
    std::vector<const MeetingCell*> meetings;

private:
    void read_header();
    void add(const Cell& cell);
    void add_wide(const WideHandleCell& wide);
    void check_references();
    template <class C>
    const C& as(const Cell& cell) const;
    template <class C>
    std::string_view tail(const C& cell, std::size_t offset, std::size_t length) const;
    void require(bool condition, const char* what) const;

    std::string image_;  ///< Too long for a short string, so moving it keeps the pointers above.
    std::array<std::string_view, topic_count> texts_;
    std::unordered_map<ContextId, Context> context_by_id_;
    std::unordered_map<HandleId, const DetailsCell*> details_;
    std::deque<std::pair<HandleCell, DetailsCell>> from_wide_cells_;
};

/// Sets the size and checksum in the header at the start of `image`.
void seal_image(std::string& image);

}  // namespace mpitrace::trace
