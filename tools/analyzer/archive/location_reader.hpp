#pragma once

#include "archive/archive.hpp"
#include "archive/otf2.hpp"

namespace mpitrace::analyzer {

/// OTF2's reader of one location's events, with global ids and corrected times. Verify the location first.
class LocationReader {
public:
    /// Throws trace::Error.
    LocationReader(const Archive& archive, const Location& location);

    [[nodiscard]] OTF2_EvtReader* get() const { return events_; }

private:
    Otf2Reader archive_;
    OTF2_EvtReader* events_ = nullptr;
};

}  // namespace mpitrace::analyzer
