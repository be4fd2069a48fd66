#pragma once

#include "intercept/abi/functions.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::intercept {

/// A call of the application's that is on its way through the MPI's Fortran binding.
struct FortranCall {
    const Function& function;
    trace::Anchor anchor;
    /// In the order of the C function's parameters. Where those point to handles, these are the program's
    /// variables.
    std::array<Word, 16> arguments;
    bool recorded = false;
};

}  // namespace mpitrace::intercept
