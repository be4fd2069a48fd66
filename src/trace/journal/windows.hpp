#pragma once

#include <optional>

#include "trace/journal/journal.hpp"
#include "trace/journal/sums.hpp"

namespace mpitrace::trace {

/// Where a thread writes its events once its timeline is cut: two cells, in turn. Each starts with the sums
/// of all events before it, and one is whole while the other is rewritten. So a kill loses no call and counts
/// none twice.
///
/// This is slow work, to be done aside. Damage to the log throws Error.
class Windows {
public:
    /// Memory for events, from the position `start` on.
    struct Room {
        std::span<char> bytes;
        std::uint64_t start = 0;
    };

    Windows(Journal& journal, std::uint32_t thread);

    /// For a thread that has no events.
    Room begin() { return open({}, 0); }
    /// For a thread whose events are all in its log, and end with `latest`. Nothing if none of those is a
    /// boundary after the cut.
    std::optional<Room> take_over(std::string_view latest, std::uint64_t start);
    /// Sums most of `events`, which fill the current room, and copies the others into the next.
    Room turn(std::string_view events);
    /// The events from `position` on refer to no earlier definition of arguments.
    void define_anew_from(std::uint64_t position);

private:
    std::optional<std::uint64_t> sum_most(std::string_view events, std::uint64_t start,
                                          std::string_view saved);
    Room open(std::string_view carried, std::uint64_t start);

    Journal& journal_;
    std::uint32_t thread_;
    Sums sums_;
    WindowCell* current_ = nullptr;
    WindowCell* other_ = nullptr;
};

}  // namespace mpitrace::trace
