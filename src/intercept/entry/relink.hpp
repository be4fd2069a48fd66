// Makes the loader's tables say what they would say untraced, and lead all calls of MPI here.
//
// This library exports the functions of every MPI, so a program that asks for one would always find it. And
// dlsym on MPI's handle, RTLD_NEXT in another tool and RTLD_DEEPBIND all find MPI's functions past a preload.
#pragma once

namespace mpitrace::intercept {

/// Deals with the modules that have been loaded since it was last called, and finds the MPI among them.
void relink();

}  // namespace mpitrace::intercept
