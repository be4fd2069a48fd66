// What a leak is. The archive's markers and the findings of `check` both follow from this.
#pragma once

#include "mpitrace/vocabulary.hpp"

namespace mpitrace::trace {

/// Whether a handle that the ledger still holds is one for the program to release.
constexpr bool awaits_release(std::uint32_t flags) { return (flags & (flag::freed | flag::internal)) == 0; }

/// Whether the rank had its chance to release everything, and the trace would show it.
constexpr bool open_means_leaked(Ending ending, WorldState world, bool session_is_open) {
    if (ending == Ending::cut_short || ending == Ending::damaged) return false;
    // What belongs to a session outlives MPI_Finalize.
    return ending == Ending::exited || (world == WorldState::finalized && !session_is_open);
}

}  // namespace mpitrace::trace
