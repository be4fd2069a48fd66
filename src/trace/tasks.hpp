// The threads of a process, as the kernel shows them.
#pragma once

#include <cstdint>
#include <vector>

#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// The kernel's ids of the threads of a process, in rising order; empty if it does not tell.
std::vector<std::uint32_t> tasks_of(std::uint32_t pid);

/// The threads of a live rank on this host that might act without being woken by another of its threads.
/// Those that have never called MPI, and any doubt, are TaskCell::no_thread. MPI's own are left out.
std::vector<std::uint32_t> awake_threads(const Ledger& ledger);

}  // namespace mpitrace::trace
