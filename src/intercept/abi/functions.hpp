// The functions of the target MPI, by number.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "trace/journal/cells.hpp"

namespace mpitrace::intercept {

/// An argument or result at full register width.
using Word = std::uintptr_t;

enum class FunctionId : std::uint16_t {
#define MPITRACE_FUNCTION(name, ...) name##_,
#include "functions.inc"
#undef MPITRACE_FUNCTION
    count
};
inline constexpr std::size_t function_count = index_of(FunctionId::count);

struct SiteName {
    std::string_view name;
    Family family;
    trace::Role role = trace::Role::function;
};

struct Function : SiteName {
    FunctionId id;
    std::string_view meaning;  ///< The same for all forms of one function.
    bool folds;                ///< It is left in the timeline only as a count, unless something comes of it.
    bool outlives_finalize;    ///< It may be called after MPI_Finalize.
};

const Function& function(FunctionId id);
/// The function that records a call, and then forwards it.
void* wrapper_of(FunctionId id);

}  // namespace mpitrace::intercept
