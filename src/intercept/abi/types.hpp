// MPI's types, in forms that hold those of every ABI.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "mpitrace/vocabulary.hpp"

namespace mpitrace::intercept {

/// An argument or result at full register width.
using Word = std::uintptr_t;

namespace mpi {

using Aint = std::intptr_t;
using Count = std::int64_t;
using Offset = std::int64_t;

/// A handle as it is passed. Where the ABI's is narrower, the other bits mean nothing.
template <HandleKind Kind>
struct Handle {
    static constexpr HandleKind kind = Kind;
    Word bits;
};

using Request = Handle<HandleKind::request>;
using Group = Handle<HandleKind::group>;
using Op = Handle<HandleKind::op>;
using Comm = Handle<HandleKind::comm>;
using Datatype = Handle<HandleKind::datatype>;
using Info = Handle<HandleKind::info>;
using Win = Handle<HandleKind::win>;
using File = Handle<HandleKind::file>;
using Message = Handle<HandleKind::message>;
using Session = Handle<HandleKind::session>;
using Errhandler = Handle<HandleKind::errhandler>;

// Only the ABI knows the size of these two, so they stay incomplete and cannot be indexed by mistake.

/// A handle in memory.
template <class AnyHandle>
struct Stored;
struct Status;

/// Room for a status of any ABI. An array of them is room for as many.
struct alignas(8) StatusRoom {
    std::array<std::byte, 32> bytes;
    Status* status() { return reinterpret_cast<Status*>(this); }
};

}  // namespace mpi
}  // namespace mpitrace::intercept
