// Joins each function to its description.
#pragma once

#include "intercept/abi/functions.hpp"

namespace mpitrace::intercept {

const Function& function(FunctionId id);
/// The function that records a call, and then forwards it.
void* wrapper_of(FunctionId id);

}  // namespace mpitrace::intercept
