// Tells the handles that mpi4py keeps for itself from those that it makes for the script.
//
// It has two keyvals. Under one, it caches a private duplicate of each communicator that reduces Python
// objects, and for an inter-communicator a local one too. A script can free none of these. They outlive the
// run if the script's communicator does, or if another library finalizes MPI.
//
// The stack cannot tell them apart, since mpi4py is usually stripped. The addresses of their variables can.
#pragma once

#include "intercept/abi/mpi.hpp"
#include "intercept/rank/values.hpp"

namespace mpitrace::intercept::mpi4py {

/// Its own keyvals are static variables; a script's are made on the stack.
bool owns_keyval_at(Word address);

/// This thread sets an attribute of a communicator.
void note_attribute(const Values& values, int keyval, const void* value);
/// This thread has made a communicator into `address`. Returns whether it is a private one.
bool is_private(mpi::Comm comm, Word address);
/// This thread frees a communicator, and with it the memory of its attributes.
void forget_attribute();

}  // namespace mpitrace::intercept::mpi4py
