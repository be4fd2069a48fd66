#pragma once

#include <cstdint>

namespace mpitrace::analyzer {

/// In MPI_COMM_WORLD, unless it is called a peer.
using Rank = std::uint32_t;

}  // namespace mpitrace::analyzer
