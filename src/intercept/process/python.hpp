// The Python frames of the calling thread, read from CPython's memory.
//
// Nothing here takes the interpreter's lock, which mpi4py has often released and another thread may hold
// while it waits for this one. None is needed: a thread's frames stand still while it is in a C function, and
// they keep their code alive.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/stack/modules.hpp"

namespace mpitrace::intercept::python {

struct SourceLine {
    std::string file;  ///< Absolute, unless it is a name such as `<string>`.
    std::string function;
    std::uint32_t line;
};

/// Whether this is a CPython whose frames can be read, and the thread has some. The other functions may be
/// called once this has been true.
bool is_running_in(const trace::LoadedModule& module);

/// A hash that stands for `stack()`, and is much quicker to get.
std::uint64_t fingerprint();
/// The same and quicker still, but it can change though the stack does not.
std::uint64_t fleeting_fingerprint();
/// Innermost first. Empty while the interpreter shuts down.
std::vector<SourceLine> stack();

}  // namespace mpitrace::intercept::python
