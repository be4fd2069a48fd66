// The library stands in for dlsym, since that is the first thing that a program does after it has loaded an
// MPI.
#pragma once

namespace mpitrace::intercept {

/// What dlsym finds after this library. It leaves no error for the program's next dlerror.
void* next_definition(const char* symbol);

}  // namespace mpitrace::intercept
