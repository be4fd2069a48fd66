// The functions of all MPIs, by number. functions/*.txt describes them.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "intercept/abi/types.hpp"
#include "trace/journal/cells.hpp"

namespace mpitrace::intercept {

/// In the order of their names.
enum class FunctionId : std::uint16_t {
#define MPITRACE_FUNCTION(name, ...) name##_,
#include "functions.inc"
#undef MPITRACE_FUNCTION
    count
};
inline constexpr std::size_t function_count = index_of(FunctionId::count);

namespace mpi {
#define MPITRACE_FUNCTION(name, ...) using name##_ = __VA_ARGS__;
#include "functions.inc"
#undef MPITRACE_FUNCTION
}  // namespace mpi

/// With its P, such as PMPI_Send.
std::string_view profiling_name(FunctionId id);
/// By its C name, with or without the P.
std::optional<FunctionId> function_named(std::string_view name);

struct SiteName {
    std::string_view name;
    Family family;
    trace::Role role = trace::Role::function;
};

/// When a function may be called.
enum class Allowed : std::uint8_t { while_initialized, anytime, anytime_since_4 };

inline constexpr std::size_t most_arguments = 13;

struct Function : SiteName {
    FunctionId id;
    std::string_view meaning;   ///< The same for all forms of one function.
    std::uint64_t meaning_key;  ///< Its hash, which is quicker to compare.
    bool folds;                 ///< It is left in the timeline only as a count, unless something comes of it.
    Allowed allowed;
    std::string_view roles;  ///< A letter for each argument: see generate.py.

    [[nodiscard]] constexpr bool starts_mpi() const { return meaning == "Init" || meaning == "Init_thread"; }
};

}  // namespace mpitrace::intercept
