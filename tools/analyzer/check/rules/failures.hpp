#pragma once

#include "check/finding.hpp"

namespace mpitrace::analyzer {

/// One job's findings. A call-failed that another explains becomes a note of that other.
std::vector<Finding> with_failures_explained(std::vector<Finding> findings);

}  // namespace mpitrace::analyzer
