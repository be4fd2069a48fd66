#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "trace/flat_map.hpp"
#include "trace/journal/arena.hpp"
#include "trace/journal/ledger.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::trace {

/// The writer of one rank's journal. Any thread may use it. A failure of the disk reaches no caller: it stops
/// the journal, which then accepts writes and drops them.
class Journal {
public:
    struct Observer {
        std::function<void(const std::string& cause)> stopped;
        std::function<void(const char* reason)> full;  ///< The timeline has reached a bound.
    };

    Journal(Clock clock, std::uint64_t max_archive_bytes, Observer observer);

    /// Moves what was recorded in memory to the empty file `ledger`. Throws Error.
    void attach(const std::filesystem::path& ledger, std::uint32_t rank, std::uint32_t ranks);
    /// Marks the trace as cut short.
    void stop(const std::string& cause);
    /// Writes the end record, unless the journal has stopped. Hashing the logs is worth its time only where
    /// they are going to be kept.
    void seal(Ending ending, int exit_status, bool hash_logs);

    [[nodiscard]] const Clock& clock() const { return clock_; }
    [[nodiscard]] Header& header() { return *header_; }
    void note_problem(std::string_view problem);
    void note_timeline_gap(std::string_view reason);

    /// A new cell, which readers skip until it is given to `show`. `C` may extend a cell with fields of its
    /// own.
    template <class C>
    C& add(std::size_t tail = 0) {
        const std::lock_guard lock(mutex_);
        return place<C>(tail);
    }
    template <class C>
    static void show(C& cell) {
        publish(cell.type, C::tag);
    }

    void add_text(Topic topic, std::string_view text);
    /// Equal texts get one id. None once the strings have taken their share of the ledger.
    StringId add_string(std::string_view text);
    ModuleId add_module(Language language, std::string_view path, std::string_view detail);
    SiteId add_site(std::string_view name, Family family, Role role, std::span<const Frame> stack);

    /// Counts bytes of timeline against the bound.
    void spend(std::uint64_t bytes);

    static constexpr std::uint64_t uncut = UINT64_MAX;
    /// Has the calls that begin from `time` on summed, and not logged. With 0, that must come before any
    /// call.
    void cut_timeline(std::uint64_t time);
    [[nodiscard]] std::uint64_t cut() const { return cut_; }
    [[nodiscard]] Site site(SiteId id);
    [[nodiscard]] std::filesystem::path log_of(std::uint32_t thread);
    [[nodiscard]] std::size_t buffer_size() const { return buffer_size_; }
    /// A kill leaves no time, so this is then the last that is known.
    void note_time();

private:
    friend class EventWriter;

    template <class C>
    C& place(std::size_t tail) {
        static_assert(alignof(C) <= 8);
        const auto size = cell_size(sizeof(C) + tail);
        auto* cell = new (take(size)) C();
        cell->size = static_cast<std::uint32_t>(size);
        publish(header_->used, header_->used + size);
        return *cell;
    }
    char* take(std::size_t bytes);
    bool keep_log(std::uint32_t thread, std::uint64_t offset, std::string_view bytes);
    void write_log(std::uint32_t thread, std::uint64_t offset, std::string_view bytes);

    Clock clock_;
    Observer observer_;
    std::recursive_mutex mutex_;
    Arena arena_;
    std::span<char> room_;
    std::vector<std::vector<std::uint64_t>> dropped_;  ///< The cells for which the arena had no room.
    Header* header_;
    std::vector<ThreadCell*> threads_;
    std::map<std::uint32_t, std::string> early_logs_;  ///< By thread, until `attach`.
    FlatMap<StringId> strings_;                        ///< By the hash of their text.
    std::size_t string_bytes_ = 0;
    std::uint32_t modules_ = 0;
    std::vector<const SiteCell*> sites_;
    std::uint64_t budget_;
    std::size_t buffer_size_;
    std::atomic<std::uint64_t> spent_ = 0;
    std::atomic<std::uint64_t> cut_ = uncut;
    std::atomic<bool> closed_ = false;
};

}  // namespace mpitrace::trace
