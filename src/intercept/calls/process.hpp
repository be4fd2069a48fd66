// The start and end of MPI.
#pragma once

#include "intercept/calls/behaviour.hpp"

namespace mpitrace::intercept::calls {

struct Init : Timed<> {
    static int run(auto& call, auto...) {
        call.recorder().announce();
        const int code = call.forward();
        if (code != MPI_SUCCESS) return code;
        int rank = 0;
        int ranks = 0;
        int level = 0;
        PMPI(Comm_rank)(MPI_COMM_WORLD, &rank);
        PMPI(Comm_size)(MPI_COMM_WORLD, &ranks);
        PMPI(Query_thread)(&level);
        call.recorder().set_thread_level(level == MPI_THREAD_MULTIPLE);
        call.recorder().set_world(WorldState::initialized);
        define_world(call.rank(), static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks));
        MPI_Comm parent = MPI_COMM_NULL;
        PMPI(Comm_get_parent)(&parent);
        call.recorder().start(static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks),
                              parent != MPI_COMM_NULL);
        return code;
    }
};

struct Finalize : Timed<> {
    static int run(auto& call) {
        const int code = call.forward();
        if (code == MPI_SUCCESS) call.recorder().set_world(WorldState::finalized);
        return code;
    }
};

struct Abort : Timed<> {
    static int run(auto& call, MPI_Comm, int code) {
        call.recorder().abort(code);
        return call.forward();
    }
};

struct Pcontrol : Timed<> {
    static int run(auto& call, int level) {
        if (level == 0 || level == 1) call.recorder().pause_timeline(level == 0);
        return call.forward();
    }
};

#ifdef MPI_SESSION_NULL
struct OpenSession : Timed<> {
    static int run(auto& call, MPI_Info, MPI_Errhandler, const MPI_Session* session) {
        call.recorder().announce();
        const int code = call.forward();
        if (code != MPI_SUCCESS) return code;
        create(call, call.output());
        call.rank().contexts.add_session(value_of(*session));
        call.recorder().count_session(1);
        // A session's thread level is not asked for, so the worst is assumed.
        call.recorder().set_thread_level(true);
        MPI_Group world = MPI_GROUP_NULL;
        int rank = 0;
        int ranks = 0;
        PMPI(Group_from_session_pset)(*session, "mpi://WORLD", &world);
        PMPI(Group_rank)(world, &rank);
        PMPI(Group_size)(world, &ranks);
        PMPI(Group_free)(&world);
        call.recorder().start(static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks));
        return code;
    }
};

struct CloseSession : Timed<> {
    static int run(auto& call, MPI_Session*) {
        Claim claim(call, call.output());
        if (claim.holder() != nullptr) call.rank().contexts.remove_session(claim.holder()->value);
        const int code = claim.settle(call.forward());
        if (claim.released()) call.recorder().count_session(-1);
        return code;
    }
};
#else
using OpenSession = Timed<>;
using CloseSession = Timed<>;
#endif

}  // namespace mpitrace::intercept::calls
