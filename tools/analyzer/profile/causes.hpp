// Why the job takes as long as it does: its stretches, its critical path, and the delays behind its waits.
#pragma once

#include "profile/profiler.hpp"

namespace mpitrace::analyzer {

/// Needs profile.run_time. May read the ranks a second time, and throws trace::Error.
void add_causes(const Archive& archive, const Profiling& profiling, const Profiler::Result& found,
                const StallGroups& stalls, Places& places, Profile& profile);

}  // namespace mpitrace::analyzer
