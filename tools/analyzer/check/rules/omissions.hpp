#pragma once

#include "check/result.hpp"

namespace mpitrace::analyzer {

/// Which checks did not run on these ranks, and why.
std::vector<Omission> omissions_of(const std::vector<Process>& ranks);

}  // namespace mpitrace::analyzer
