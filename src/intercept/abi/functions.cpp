#include "intercept/abi/functions.hpp"

#include <algorithm>

namespace mpitrace::intercept {
namespace {

constexpr std::array<std::string_view, function_count> profiling_names = {
#define MPITRACE_FUNCTION(name, ...) "P" #name,
#include "functions.inc"
#undef MPITRACE_FUNCTION
};

}  // namespace

std::string_view profiling_name(FunctionId id) { return profiling_names[index_of(id)]; }

std::optional<FunctionId> function_named(std::string_view name) {
    if (name.starts_with('P')) name.remove_prefix(1);
    const auto* found = std::partition_point(profiling_names.begin(), profiling_names.end(),
                                             [&](auto known) { return known.substr(1) < name; });
    if (found == profiling_names.end() || found->substr(1) != name) return std::nullopt;
    return static_cast<FunctionId>(found - profiling_names.begin());
}

}  // namespace mpitrace::intercept
