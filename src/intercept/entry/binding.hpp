// Decides, at the first call of each entry point, where it leads.
#pragma once

#include <string>
#include <vector>

#include "intercept/abi/functions.hpp"

namespace mpitrace::intercept {

/// Looks for the MPI that is loaded, unless it has been found.
void find_mpi();

/// The wrapper, if the loaded MPI can be traced; else the function that the program would have called
/// untraced. `settled` is cleared if there is none as yet, and the result is a function that fails.
void* bind_c(const char* symbol, FunctionId id, bool& settled);
/// The MPI's own Fortran binding.
void* bind_fortran(const char* symbol, bool& settled);

/// Whether an MPI of this build's family has been found.
bool is_bound();
/// The first line of the loaded MPI's version.
std::string mpi_version();
bool is_in_mpi_library(const void* address);

/// Functions of the loaded MPI that this build does not know.
struct UnknownFunctions {
    std::vector<std::string> offered;
    std::string used;  ///< One that the program refers to, if it does.
};
UnknownFunctions unknown_functions();

}  // namespace mpitrace::intercept
