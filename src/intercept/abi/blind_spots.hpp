// Ways in which the program can reach MPI without being recorded.
#pragma once

#include <string>
#include <string_view>

#include "intercept/process/linkage.hpp"

namespace mpitrace::intercept {

/// Says how the program can, or nothing if it cannot. The program may load more code at any time.
std::string find_blind_spot();

/// Keeps one that has shown itself, for find_blind_spot. Only the first counts.
void note_blind_spot(std::string how);
/// Keeps any that find_blind_spot finds now, since its module may be about to go.
void keep_blind_spot();
/// The program asks the loader for `symbol`.
void note_lookup(std::string_view symbol, const Modules& modules);

}  // namespace mpitrace::intercept
