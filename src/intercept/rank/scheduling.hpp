#pragma once

#include "trace/journal/journal.hpp"

namespace mpitrace::intercept {

/// Notes whether the rank's main thread had a core to itself. Both calls must come from that thread.
class Scheduling {
public:
    void begin();
    void end(trace::Journal& journal) const;

private:
    trace::SchedulingCell first_;
};

}  // namespace mpitrace::intercept
