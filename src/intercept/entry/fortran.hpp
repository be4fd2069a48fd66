// Fortran calls are recorded where the MPI's binding calls its C function, so that sentinels, indices and
// strings are the binding's business. The Fortran entry point only says which call the application made, and
// from where.
#pragma once

#include "intercept/abi/functions.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::intercept {

struct FortranCall {
    FunctionId function;
    trace::Anchor anchor;
    /// In the order of the C function's parameters. Where those point to handles, these are the program's
    /// variables.
    std::array<Word, 16> arguments;
    bool recorded = false;
};

Word call_fortran(FortranCall& call, void* binding);

}  // namespace mpitrace::intercept
