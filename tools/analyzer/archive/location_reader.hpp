#pragma once

#include "archive/archive.hpp"
#include "archive/otf2.hpp"

namespace mpitrace::analyzer {

/// OTF2's reader of one location's events, with global ids and corrected times. Verify the location first.
class LocationReader {
public:
    /// Reads the local definitions, and gives them to any `callbacks`. Both throw trace::Error.
    LocationReader(const Archive& archive, const Location& location,
                   const OTF2_DefReaderCallbacks* callbacks = nullptr, void* data = nullptr);

    /// Gives up to `count` events, after the `first`, to the callbacks that `listen` sets. Returns how many.
    std::uint64_t read(void (*listen)(OTF2_EvtReaderCallbacks*), void* data, std::uint64_t first,
                       std::uint64_t count);

private:
    Otf2Reader archive_;
    std::uint64_t location_;
    std::filesystem::path file_;
};

}  // namespace mpitrace::analyzer
