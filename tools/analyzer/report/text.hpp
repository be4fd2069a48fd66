#pragma once

#include <iosfwd>

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// What `mpitrace status` prints: each job with how its ranks stand, and then the findings.
void write_status_text(const CheckResult& result, bool colour, std::ostream& out);

}  // namespace mpitrace::analyzer
