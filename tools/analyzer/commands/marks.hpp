#pragma once

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Marks in each job's archive the findings that its converter could not know of. A job that is gone or still
/// running is left out, and one that cannot be written to gets a message. With `again`, a job that has none
/// loses those that it was given before.
void mark_findings(const CheckResult& result, bool again);

}  // namespace mpitrace::analyzer
