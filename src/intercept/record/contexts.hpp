// Communicators, windows and files, with keys that their ranks agree on without a message.
#pragma once

#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {

/// It lies in the ledger; the fields added here mean nothing outside the process.
struct Context : trace::ContextCell {
    std::uint64_t children = 0;  ///< Constructors called on it.
    std::uint32_t sources = 0;   ///< Neighbours in its topology.
    std::uint32_t destinations = 0;
    /// Of a Cartesian topology, a bit for each of the first neighbours that is MPI_PROC_NULL.
    std::uint64_t absent_neighbours = 0;
    trace::HandleId split_io{};  ///< A file's split collective that is under way.
    bool shown = false;          ///< The timeline may refer to it.
    Context* next_spare = nullptr;

    /// The ranks that messages go to.
    [[nodiscard]] std::uint32_t peers() const { return remote_members > 0 ? remote_members : members; }
};

inline trace::ContextId id_of(const Context* context) {
    return context != nullptr ? context->id : trace::ContextId::none;
}

void define_world(std::uint32_t rank, std::uint32_t ranks);
/// Where there is no MPI_COMM_WORLD, a session tells the ranks of the job.
void add_session(std::uint64_t session);
void remove_session(std::uint64_t session);

/// The key for what the constructor in `call` makes from its communicator. To be taken before forwarding.
std::uint64_t next_child_key(Call& call);

// These return null for what reaches outside the job: such a communicator has no definition.

/// For a constructor that all ranks of the call's communicator have called.
Context* define_child(Call& call, MPI_Comm made, std::uint64_t key);
/// For a duplicate. It asks MPI nothing, because that of MPI_Comm_idup cannot be used yet.
Context* define_like_parent(Call& call, HandleKind kind, std::uint64_t key);
/// For a constructor that only the members have called. `tag` tells apart those that threads call at once.
Context* define_by_members(MPI_Comm made, const Context* parent, std::uint64_t tag);

/// Records the handle of a new communicator, window or file.
void open_context(Call& call, HandleKind kind, std::uint64_t number, Word address, Context* context,
                  event::Access access = {});

}  // namespace mpitrace::intercept
