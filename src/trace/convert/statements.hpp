#pragma once

#include "trace/convert/symbols.hpp"

namespace mpitrace::trace {

/// Whether the statement at a place in the source has this word. False if the file cannot be read.
bool statement_names(const SourceFrame& place, std::string_view word, bool fortran);

}  // namespace mpitrace::trace
