// What the launcher has told this process about its job.
#pragma once

#include <cstdint>
#include <optional>

namespace mpitrace::intercept {

enum class Ranks {
    processes,
    threads,  ///< As in AMPI, where a job of many ranks may be one process that no launcher started.
};

/// A number that the job's ranks share, and that other jobs are unlikely to have; nothing if the launcher
/// gives no way to tell. To be called once MPI has started.
std::optional<std::uint64_t> job_key(std::uint32_t ranks, Ranks kind = Ranks::processes);

/// The same before MPI has started, when only the environment can tell: a job may have several of these, such
/// as one for each host.
std::uint64_t launch_key();

struct Seat {
    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;
    bool operator==(const Seat&) const = default;
};
/// Where MPI_Init is going to put this process, if the launcher tells that, and the job's key, beforehand.
std::optional<Seat> foreseen_seat();

/// The launcher of MPICH and its relatives. It kills all ranks as soon as one exits while MPI is active.
bool under_hydra();

/// True for one rank of each host, so that what holds for them all is said once.
bool speaks_for_host();

}  // namespace mpitrace::intercept
