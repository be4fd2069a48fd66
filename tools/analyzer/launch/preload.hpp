// Finds libmpitrace.so.
#pragma once

#include <filesystem>

#include "launch/child.hpp"

namespace mpitrace::analyzer {

/// Where the library that belongs to this command is, or should be.
std::filesystem::path own_library();

/// The names that `run --mpi` takes. One library serves them all.
const Words& mpi_names();

/// `request` is the value of --mpi: a library's path, one of mpi_names(), or empty. Throws if it is none of
/// these, or if the library cannot be read.
std::filesystem::path library_for(const std::string& request);

}  // namespace mpitrace::analyzer
