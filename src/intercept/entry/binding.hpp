// Decides, at the first call of each entry point, where it leads.
#pragma once

#include "intercept/abi/functions.hpp"

namespace mpitrace::intercept {

/// To be called when modules may have been loaded. It calls none of them.
void follow_loader();

/// Looks for the MPI that is loaded, unless it has been found. Returns whether it can be traced.
bool find_mpi();
/// The same answer, without looking.
bool is_bound();

/// The wrapper, if the loaded MPI can be traced; else the function that the program would have called
/// untraced. `settled` is cleared if that may change, as it does when there is none and the result is a
/// function that fails.
void* bind_c(const char* symbol, FunctionId id, bool& settled);
/// The MPI's own Fortran binding.
void* bind_fortran(const char* symbol, bool& settled);

}  // namespace mpitrace::intercept
