#pragma once

#include <span>

#include "intercept/abi/functions.hpp"
#include "trace/stack/unwind.hpp"

namespace mpitrace::intercept {

/// A binding is passed this many words, or twice as many, whatever it takes.
inline constexpr std::size_t few_fortran_words = 8;

template <class... Words>
std::array<Word, (sizeof...(Words) <= few_fortran_words ? 1 : 2) * few_fortran_words> fortran_words(
    Words... words) {
    return {words...};
}

/// A call of the application's that is on its way through the MPI's Fortran binding.
struct FortranCall {
    const Function& function;
    trace::Anchor anchor;
    /// In the order of the C function's parameters. Where those point to handles, these are the program's
    /// variables.
    std::span<Word> arguments;
    bool may_omit_error = false;  ///< As in mpi_f08.
    bool recorded = false;
};

}  // namespace mpitrace::intercept
