// What an MPI function does, as far as that follows from its name, which is all that another tool's archive
// has.
#pragma once

#include <cstdint>
#include <string>

namespace mpitrace::analyzer {

using Traits = std::uint32_t;

namespace trait {
inline constexpr Traits starts_mpi = 1U << 0U;
inline constexpr Traits ends_mpi = 1U << 1U;
inline constexpr Traits ends_session = 1U << 2U;
inline constexpr Traits waits = 1U << 3U;     ///< MPI_Wait and its kin.
inline constexpr Traits probes = 1U << 4U;    ///< A probe that blocks.
inline constexpr Traits receives = 1U << 5U;  ///< It posts a receive, and blocks until that is complete.
inline constexpr Traits cancels = 1U << 6U;
inline constexpr Traits frees_request = 1U << 7U;
inline constexpr Traits persistent = 1U << 8U;
inline constexpr Traits partitioned = 1U << 9U;
inline constexpr Traits buffered = 1U << 10U;
inline constexpr Traits neighbourhood = 1U << 11U;
inline constexpr Traits of_some_members = 1U << 12U;  ///< A constructor that only the new members call.
inline constexpr Traits matched = 1U << 13U;          ///< It receives what a probe has matched.
inline constexpr Traits polls = 1U << 14U;            ///< A test, or a probe that does not block.
inline constexpr Traits synchronous = 1U << 15U;
inline constexpr Traits ready = 1U << 16U;
inline constexpr Traits chooses = 1U << 17U;             ///< A wait that needs only some of its requests.
inline constexpr Traits peeks = 1U << 18U;               ///< A test that completes nothing.
inline constexpr Traits starts_file_access = 1U << 19U;  ///< It does not block.
}  // namespace trait

Traits traits_of(std::string function);

}  // namespace mpitrace::analyzer
