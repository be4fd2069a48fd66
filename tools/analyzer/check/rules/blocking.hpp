// What MPI guarantees about when a call returns.
#pragma once

#include <cstdint>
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

/// Whether two calls match as collectives: a large-count form matches the plain one.
bool are_same_collective(std::string_view call, std::string_view other);

/// Whether a send cannot end before its receive is posted. `seconds_alone` is how long a call has waited for
/// this send and nothing else.
bool needs_its_receive(const Transfer& send, double seconds_alone);

}  // namespace mpitrace::analyzer
