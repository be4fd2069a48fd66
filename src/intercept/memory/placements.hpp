// Notes where among the program's variables an array lies. The converter judges that by the debug
// information.
#pragma once

#include "intercept/memory/residence.hpp"

namespace mpitrace::intercept {

/// The byte of `bytes` that is nearest to the address which the program gave.
inline std::uint64_t anchor_of(std::uint64_t given, Span bytes) {
    return std::clamp(given, bytes.begin, bytes.end - 1);
}

/// `residence` is that of the anchor. Returns false unless it is a local or a static variable.
bool note_placement(const Caller& caller, const Block& array, const Residence& residence,
                    trace::Content content);

/// The same for an array of MPI's own types.
void note_placement(const Caller& caller, std::uint64_t address, std::uint64_t bytes, trace::Content content);

}  // namespace mpitrace::intercept
