// The dlsym that ours hides.
#pragma once

// dlsym goes by its return address, so ours has to end in a jump. Compilers make one only for these
// processors.
#if defined(__x86_64__)
#define MPITRACE_DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define MPITRACE_DLSYM_VERSION "GLIBC_2.17"
#endif

namespace mpitrace::intercept {

/// Without noexcept, ours would have to stay on the stack to stop an exception.
using Lookup = void*(void*, const char*) noexcept;
Lookup* next_dlsym();

/// What dlsym finds after this library. It leaves no error for the program's next dlerror.
void* next_definition(const char* symbol);

}  // namespace mpitrace::intercept
