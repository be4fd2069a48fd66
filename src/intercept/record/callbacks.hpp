// Application code that MPI calls is given to it as a trampoline, which records the callback and the MPI
// calls in it. A trampoline stands for one function and passes all arguments on untouched, so it serves C and
// Fortran alike.
#pragma once

#include <cstdint>

#include "intercept/rank/recorder.hpp"

namespace mpitrace::intercept {

enum class CallbackKind : std::uint8_t {
    op,
    error_handler,
    attribute_copy,
    attribute_delete,
    grequest_query,
    grequest_free,
    grequest_cancel,
    grequest_poll,
    grequest_wait,
    datarep,
    error_handler_by_value,  ///< It is given the error code, not a pointer to it.
    async_poll,
};

/// Null, and MPI's own functions, stay as they are.
void* trampoline_for(Recorder& recorder, void* function, CallbackKind kind);

bool is_trampoline(const void* function);

inline void wrap(Recorder& recorder, void*& function, CallbackKind kind) {
    function = trampoline_for(recorder, function, kind);
}

}  // namespace mpitrace::intercept
