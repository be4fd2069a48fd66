// Fortran calls are recorded where the MPI's binding calls its C function, so that sentinels, indices and
// strings are the binding's business. The Fortran entry point only says which call the application made, and
// from where.
#pragma once

#include "intercept/rank/fortran_call.hpp"

namespace mpitrace::intercept {

Word call_fortran(FortranCall& call, void* binding);

}  // namespace mpitrace::intercept
