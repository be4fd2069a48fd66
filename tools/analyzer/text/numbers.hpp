// Numbers as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mpitrace::analyzer {

/// "1 request", "2 requests"
std::string counted(std::uint64_t count, std::string_view noun);
/// "12.3 ms", with three digits.
std::string seconds_text(double seconds);

}  // namespace mpitrace::analyzer
