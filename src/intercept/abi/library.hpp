// The MPI library that the program has loaded.
#pragma once

#include <string>

#include "intercept/process/linkage.hpp"

namespace mpitrace::intercept {

bool is_an_mpi(const LinkedModule& module);
/// Looks for it among `modules`, and fills `real_functions`. Calls nothing of MPI's. To be called from
/// with_modules, until it has returned true.
bool find_mpi_library(const Modules& modules);
/// Null until it has been found.
const LinkedModule* mpi_library();
/// Looks in it, and in the other libraries of its MPI.
void* find_in_mpi(const Modules& modules, std::string_view symbol);

/// Works out the ABI of the library that was found, and adopts it. Returns false if it is none that we know.
bool identify_abi();

/// The first line of its version.
std::string mpi_version();
/// Never true of an MPI that is linked into the program, whose code cannot be told from the program's.
bool is_in_mpi_library(const void* address);

}  // namespace mpitrace::intercept
