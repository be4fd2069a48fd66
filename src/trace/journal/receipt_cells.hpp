// The cells that only a receipt has: what converting a rank has found out. Like those of cells.hpp, they are
// a file format.
#pragma once

#include "trace/checksums.hpp"
#include "trace/journal/cells.hpp"

namespace mpitrace::trace {

struct ConversionCell : Cell {
    static constexpr CellType tag = CellType::conversion;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t progress = 0;
    std::uint64_t summary_events = 0;
    std::uint64_t balance =
        0;  ///< Hashes of messages sent, less those received: 0 over a job that lost none.
    std::uint64_t leaks = 0;
};

struct LocationCell : Cell {
    static constexpr CellType tag = CellType::location;
    std::uint64_t events = 0;
    FileDigest digest;
};

struct MarkerCell : Cell {
    static constexpr CellType tag = CellType::marker;
    std::uint64_t time = 0;
    SiteId site{};
    std::uint16_t thread = 0;
    HandleKind kind{};
};

/// This rank's part in a message or a collective. No rank's `before` is truly later than another's `after`.
struct MeetingCell : Cell {
    static constexpr CellType tag = CellType::meeting;
    std::uint64_t id = 0;      ///< The same on all its ranks.
    std::uint64_t before = 0;  ///< 0 if no other rank waits for this one.
    std::uint64_t after = 0;   ///< 0 if this one waits for no other.
};

}  // namespace mpitrace::trace
