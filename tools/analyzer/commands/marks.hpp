#pragma once

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Marks in each job's archive the findings that its converter could not know of. A job that is gone or still
/// running is left out, and one that cannot be written to gets a message.
void mark_findings(const CheckResult& result);

}  // namespace mpitrace::analyzer
