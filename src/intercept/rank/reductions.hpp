// Which predefined ops the standard defines for which predefined datatypes.
#pragma once

#include <cstdint>
#include <string_view>

namespace mpitrace::intercept {

/// A bit for each index into `reduction_names`.
std::uint16_t reductions_for(std::string_view datatype);

}  // namespace mpitrace::intercept
