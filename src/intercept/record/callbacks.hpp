// Application code that MPI calls is given to it as a trampoline, which records the callback and the MPI
// calls in it. A trampoline stands for one function and passes all arguments on untouched, so it serves C and
// Fortran alike.
#pragma once

#include <cstdint>

#include "intercept/rank/rank.hpp"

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

struct Callback {
    void* function;
    CallbackKind kind;
    auto operator<=>(const Callback&) const = default;
};

inline constexpr std::size_t trampoline_count = 512;

/// What each trampoline stands for.
struct CallbackTable {
    std::array<Callback, trampoline_count> all;
};
/// That of this process, unless the rank has come from another.
const CallbackTable& callbacks_of(const Rank* rank);

/// Null, and MPI's own functions, stay as they are.
void* trampoline_for(Recorder& recorder, void* function, CallbackKind kind);

bool is_trampoline(const void* function);

inline void wrap(Recorder& recorder, void*& function, CallbackKind kind) {
    function = trampoline_for(recorder, function, kind);
}

}  // namespace mpitrace::intercept
