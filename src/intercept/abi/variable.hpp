#pragma once

#include "intercept/abi/mpi.hpp"

namespace mpitrace::intercept {

/// A variable of the application's that holds a handle, or an array of them.
struct Variable {
    HandleKind kind;
    const void* pointer;
    Word address;  ///< Differs from `pointer` in Fortran, where MPI is given a copy.
    std::size_t stride;

    [[nodiscard]] std::uint64_t value() const { return value_at(kind, pointer); }
    [[nodiscard]] bool is_null() const { return intercept::is_null(kind, value()); }
    template <class Handle>
    [[nodiscard]] Handle as() const {
        return handle_of<Handle>(value());
    }
    Variable operator[](std::size_t index) const {
        return {kind, static_cast<const std::byte*>(pointer) + index * size_of(kind),
                address + index * stride, stride};
    }
};

}  // namespace mpitrace::intercept
