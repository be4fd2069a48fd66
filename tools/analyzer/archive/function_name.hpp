// A function's name, without what changes from one build to the next.
#pragma once

#include <string>
#include <string_view>

namespace mpitrace::analyzer {

/// "ns::Grid::swap" for "void ns::Grid<int>::swap(int) const".
std::string plain_name(std::string_view function);
/// "swap" for the same. Debug information has no more for a local function that was inlined.
std::string unqualified_name(std::string_view function);

}  // namespace mpitrace::analyzer
