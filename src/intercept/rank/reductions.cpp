#include "intercept/rank/reductions.hpp"

#include <algorithm>

#include "mpitrace/vocabulary.hpp"

namespace mpitrace::intercept {
namespace {

constexpr std::uint16_t bits_of(std::initializer_list<std::string_view> ops) {
    std::uint16_t bits = 0;
    for (const auto op : ops)
        bits |= static_cast<std::uint16_t>(
            1U << (std::find(reduction_names.begin(), reduction_names.end(), op) - reduction_names.begin()));
    return bits;
}

}  // namespace

std::uint16_t reductions_for(std::string_view datatype) {
    constexpr auto ordering = bits_of({"MPI_MAX", "MPI_MIN"});
    constexpr auto arithmetic = bits_of({"MPI_SUM", "MPI_PROD"});
    constexpr auto logical = bits_of({"MPI_LAND", "MPI_LOR", "MPI_LXOR"});
    constexpr auto bitwise = bits_of({"MPI_BAND", "MPI_BOR", "MPI_BXOR"});
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return std::any_of(parts.begin(), parts.end(),
                           [&](auto part) { return datatype.find(part) != datatype.npos; });
    };
    if (has({"MPI_2", "FLOAT_INT", "DOUBLE_INT", "MPI_LONG_INT", "SHORT_INT"}))
        return bits_of({"MPI_MAXLOC", "MPI_MINLOC"});
    if (has({"COMPLEX"})) return arithmetic;
    if (has({"FLOAT", "DOUBLE", "REAL"})) return ordering | arithmetic;
    if (has({"LOGICAL", "BOOL"})) return logical;
    if (has({"BYTE"})) return bitwise;
    if (has({"_NULL", "PACKED", "WCHAR", "CHARACTER"})) return 0;
    // The standard leaves out MPI_CHAR, and logical ops on Fortran's integers. Every MPI has them.
    return ordering | arithmetic | logical | bitwise;
}

}  // namespace mpitrace::intercept
