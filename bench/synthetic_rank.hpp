// One rank of an imagined MPI job, written through the journal code that the library uses.
#pragma once

#include <cstdint>
#include <filesystem>

namespace mpitrace::bench {

/// In each step a rank computes, sends to the next rank of a ring, and joins an MPI_Allreduce. Each host has
/// a communicator, and every thousandth rank leaks a group. All times follow from these numbers.
struct SyntheticJob {
    std::uint64_t ranks = 16;
    std::uint64_t ranks_per_host = 64;
    std::uint64_t steps = 100;
    std::uint64_t step_us = 200;
    std::uint64_t messages = 1;     ///< 0 leaves the ring out.
    std::uint64_t collectives = 1;  ///< 0 leaves the MPI_Allreduce out.
    std::uint64_t skew_us = 0;      ///< The most that a host's real time is off. The first host's is true.
    std::uint64_t drift_ppm = 0;    ///< The same for the speed of its clocks.
    std::uint64_t jump_us = 0;      ///< Half-way, the last host's clocks jump ahead by this much.
    std::uint64_t convert = 1;      ///< 0 leaves the journals to `mpitrace recover`.
};

/// Returns the job's folder, which is in `parent`. Throws trace::Error.
std::filesystem::path write_rank(const SyntheticJob& job, const std::filesystem::path& parent,
                                 std::uint32_t rank);

}  // namespace mpitrace::bench
