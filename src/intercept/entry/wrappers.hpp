// Joins each function to its description.
#pragma once

#include "intercept/abi/functions.hpp"

namespace mpitrace::intercept {

extern const std::array<Function, function_count> functions;
inline const Function& function(FunctionId id) { return functions[index_of(id)]; }

/// The function that records a call, and then forwards it.
void* wrapper_of(FunctionId id);

}  // namespace mpitrace::intercept
