// What MPI guarantees about when a call returns.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "archive/summary.hpp"

namespace mpitrace::analyzer {

/// What an unfinished call needs in order to return.
enum class Blocks : std::uint8_t {
    unknown,  ///< Nothing that the trace can show.
    on_transfer,
    on_all_requests,
    on_any_request,
    in_finalize,
};
Blocks how_it_blocks(std::string_view call, const Transfer& transfer);

/// Who must have entered a collective before it can end on a rank.
enum class Awaits : std::uint8_t { nobody, root, everybody };
/// `call` may be the non-blocking form.
Awaits whom_it_awaits(std::string_view call, const Transfer& transfer, bool is_root);

/// What calls that match as collectives have in common: "Bcast" for MPI_Bcast_c.
std::string kind_of_collective(std::string_view call);

/// Whether a send cannot end before its receive is posted, however short a time it has waited.
bool needs_its_receive(const Transfer& send);

/// MPI may buffer a send, and leave a collective or a call on a window before the other ranks have come.
/// Where it does, the call does not take this long.
inline constexpr double seconds_that_prove_a_wait = 1;

}  // namespace mpitrace::analyzer
