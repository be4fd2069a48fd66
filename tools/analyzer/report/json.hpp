// Places in the code, as all JSON reports have them.
#pragma once

#include "archive/call_stack.hpp"
#include "text/json.hpp"

namespace mpitrace::analyzer {

/// The keys file, line, function, module and, where there is no line, offset; each after `prefix`.
void add_frame(Json& json, const Frame& frame, const std::string& prefix = {});
/// A frame of a stack.
Json frame_json(const Frame& frame);

}  // namespace mpitrace::analyzer
