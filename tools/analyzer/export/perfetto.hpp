#pragma once

#include <iosfwd>

#include "archive/call_stack.hpp"
#include "archive/selection.hpp"

namespace mpitrace::analyzer {

/// Reads every event, so that damage shows before any output is touched. Throws trace::Error.
void verify_events(const Archive& archive, const Selection& selection);

/// Writes Trace Event JSON, one event at a time. Throws trace::Error.
void write_perfetto(const Archive& archive, const Selection& selection, StackTable& stacks,
                    std::ostream& out);

}  // namespace mpitrace::analyzer
