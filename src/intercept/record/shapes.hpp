// Where each constructor of datatypes puts the copies of the old type. They are given the arguments before
// that type, once MPI has accepted them.
#pragma once

#include "intercept/record/buffers.hpp"

namespace mpitrace::intercept::shape {

using Map = std::shared_ptr<const Typemap>;

/// Whether strides and displacements count the old type's extents.
enum class In : bool { bytes, extents };

Map vector(const Layout& old, In unit, mpi::Count blocks, mpi::Count length, mpi::Count stride);
/// Without `lengths`, each block has `length`.
Map indexed(const Layout& old, In unit, mpi::Count blocks, Numbers lengths, mpi::Count length,
            Numbers offsets);
Map subarray(const Layout& old, int dimensions, Numbers sizes, Numbers lengths, Numbers starts, int order);

}  // namespace mpitrace::intercept::shape
