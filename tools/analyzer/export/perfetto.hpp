#pragma once

#include <iosfwd>

#include "archive/call_stack.hpp"
#include "export/pairing.hpp"

namespace mpitrace::analyzer::timeline {

/// Writes Trace Event JSON, one event at a time. Throws trace::Error.
void write_perfetto(const Archive& archive, const Selection& selection, const Pairing& pairing,
                    StackTable& stacks, std::ostream& out);

}  // namespace mpitrace::analyzer::timeline
