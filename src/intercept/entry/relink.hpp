// Makes the loader's tables say what they would say untraced, and lead all calls of MPI here.
//
// This library exports the functions of every MPI, so a program that asks for one would always find it. And
// dlsym on MPI's handle, RTLD_NEXT in another tool and RTLD_DEEPBIND all find MPI's functions past a preload.
#pragma once

#include <string>

#include "intercept/process/linkage.hpp"

namespace mpitrace::intercept {

/// Deals with the modules that have been loaded since it was last called, and finds the MPI among them.
/// Returns the file of any that is an MPI too, if one was found before.
std::string relink();

/// Keeps dlclose from taking the MPI away. That runs its constructors if they have not run, so it has to wait
/// until the program uses the MPI or closes something.
void keep_mpi_loaded();

/// Ours, if that leads to `found` and `found` is in one of MPI's other libraries, as the Fortran bindings
/// are. Else `found`.
void* entry_point_for(std::string_view symbol, void* found, const Modules& modules);

}  // namespace mpitrace::intercept
