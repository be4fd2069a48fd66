// What the launcher has told this process about its job.
#pragma once

#include <cstdint>
#include <optional>

namespace mpitrace::intercept {

/// A number that the job's ranks share, and that other jobs are unlikely to have; nothing if the launcher
/// gives no way to tell. To be called once MPI has started.
std::optional<std::uint64_t> job_key(std::uint32_t ranks);

/// True for one rank of each host, so that what holds for them all is said once.
bool speaks_for_host();

}  // namespace mpitrace::intercept
