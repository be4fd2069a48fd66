// The MPI that the program has loaded, reached without linking to it.
#pragma once

#include <cstring>
#include <type_traits>

#include "intercept/abi/functions.hpp"
#include "intercept/mpi_headers.hpp"

namespace mpitrace::intercept {

/// The MPI's own functions. Filled when the MPI is found.
inline std::array<void*, function_count> real_functions{};

/// Open MPI's way to hand failed requests to their error handler. Null in MPICH.
inline int (*raise_request_errors)(int count, MPI_Request* requests, const char* function) = nullptr;

/// Calls the MPI's own function, such as `PMPI(Comm_rank)(comm, &rank)`.
#define PMPI(name)                                                                                      \
    reinterpret_cast<decltype(&MPI_##name)>(::mpitrace::intercept::real_functions[::mpitrace::index_of( \
        ::mpitrace::intercept::FunctionId::MPI_##name##_)])

// Open MPI's predefined handles are the addresses of its variables. These make them ours, filled from dlsym.
#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;
namespace global {
#define MPITRACE_GLOBAL(name) inline void* name = nullptr;
#include "globals.inc"
#undef MPITRACE_GLOBAL
}  // namespace global
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) static_cast<type>(::mpitrace::intercept::global::name)
#else
inline constexpr bool is_open_mpi = false;
#endif

#ifdef MPI_SESSION_NULL
inline constexpr bool has_sessions = true;
#else
inline constexpr bool has_sessions = false;
#endif

/// A handle of any type as a number.
template <class Handle>
std::uint64_t value_of(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<std::uintptr_t>(handle);
    } else {
        return static_cast<std::uint32_t>(handle);
    }
}

template <class Handle>
Handle handle_of(std::uint64_t value) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<Handle>(value);
    } else {
        return static_cast<Handle>(value);
    }
}

constexpr std::int32_t peer_of(int rank) {
    return rank == MPI_ANY_SOURCE ? any_peer : rank == MPI_PROC_NULL ? no_peer : rank;
}
constexpr std::int32_t tag_of(int tag) { return tag == MPI_ANY_TAG ? any_tag : tag; }

// A status is part of each family's binary interface, and reading it costs less than asking MPI.
#ifdef OPEN_MPI
inline std::uint64_t bytes_of(const MPI_Status& status) { return status._ucount; }
inline bool was_cancelled(const MPI_Status& status) { return status._cancelled != 0; }
#else
inline std::uint64_t bytes_of(const MPI_Status& status) {
    return std::uint64_t{static_cast<unsigned>(status.count_hi_and_cancelled) >> 1U} << 32U |
           static_cast<unsigned>(status.count_lo);
}
inline bool was_cancelled(const MPI_Status& status) {
    return (static_cast<unsigned>(status.count_hi_and_cancelled) & 1U) != 0;
}
#endif

inline int error_class(int code) {
    int result = code;
    if (code != MPI_SUCCESS && !is_open_mpi) PMPI(Error_class)(code, &result);
    return result;
}

}  // namespace mpitrace::intercept
