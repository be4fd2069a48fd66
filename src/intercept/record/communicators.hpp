// Communicators, windows and files, with keys that their ranks agree on without a message.
#pragma once

#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {

void define_world(Rank& own, std::uint32_t rank, std::uint32_t ranks);

/// The key for what the constructor in `call` makes from its communicator. To be taken before forwarding.
std::uint64_t next_child_key(Call& call);

// These return null for what reaches outside the job: such a communicator has no definition.

/// For a constructor that all ranks of the call's communicator have called.
Context* define_child(Call& call, mpi::Comm made, std::uint64_t key);
/// For a duplicate. It asks MPI nothing, because that of MPI_Comm_idup cannot be used yet.
Context* define_like_parent(Call& call, HandleKind kind, std::uint64_t key);
/// For a constructor that only the members have called. `tag` tells apart those that threads call at once.
Context* define_by_members(Call& call, mpi::Comm made, const Context* parent, std::uint64_t tag);

/// Records the handle of a new communicator, window or file.
void create_context(Call& call, const Variable& made, Context* context, std::uint32_t flags = 0);

}  // namespace mpitrace::intercept
