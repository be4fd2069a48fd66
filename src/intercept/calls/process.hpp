// The start and end of MPI.
#pragma once

#include "intercept/calls/behaviour.hpp"
#include "intercept/record/failures.hpp"

namespace mpitrace::intercept::calls {

struct Init : Timed {
    static int run(auto& call, auto...) {
        call.recorder().announce();
        const auto tasks = Thread::tasks_now();
        const int code = call.forward();
        if (code != mpi::success) return code;
        int rank = 0;
        int ranks = 0;
        int level = 0;
        PMPI(Comm_rank)(abi.comm_world, &rank);
        PMPI(Comm_size)(abi.comm_world, &ranks);
        PMPI(Query_thread)(&level);
        watch_fatal_errors();
        call.rank().threads.level = level;
        call.rank().threads.main = call.rank().threads.caller = &call.thread;
        if (level == abi.thread_multiple) {
            call.thread.note_threads_of_mpi(tasks);
            call.recorder().note_thread_multiple();
        }
        call.recorder().set_world(WorldState::initialized);
        define_world(call.rank(), static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks));
        HandleRoom<mpi::Comm> parent;
        if (abi.can_spawn) PMPI(Comm_get_parent)(parent.pointer());
        call.recorder().start(static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks),
                              !is_null(parent.get()));
        call.rank().scheduling.begin();
        return code;
    }
};

struct Finalize : Timed {
    static int run(auto& call) {
        call.rank().ends_in_finalize = !abi.finalize_returns;
        if (call.recorder().world() == WorldState::initialized)
            call.rank().scheduling.end(call.recorder().journal());
        const int code = call.forward();
        if (code == mpi::success) call.recorder().set_world(WorldState::finalized);
        return code;
    }
};

struct Abort : Timed {
    static int run(auto& call, mpi::Comm, int code) {
        call.recorder().abort(code);
        return call.forward();
    }
};

struct Pcontrol : Timed {
    static int run(auto& call, int level) {
        if (level == 0 || level == 1) call.recorder().pause_timeline(level == 0);
        return call.forward();
    }
};

struct OpenSession : Timed {
    static int run(auto& call, mpi::Info, mpi::Errhandler, const mpi::Stored<mpi::Session>* session) {
        call.recorder().announce();
        const int code = call.forward();
        if (code != mpi::success) return code;
        create(call, call.output());
        call.rank().contexts.add_session(call.output().value());
        call.recorder().count_session(1);
        watch_fatal_errors();
        // A session's thread level is not asked for, so the worst is assumed.
        call.recorder().note_thread_multiple();
        HandleRoom<mpi::Group> world;
        int rank = 0;
        int ranks = 0;
        PMPI(Group_from_session_pset)(handle_at(session), "mpi://WORLD", world.pointer());
        PMPI(Group_rank)(world.get(), &rank);
        PMPI(Group_size)(world.get(), &ranks);
        PMPI(Group_free)(world.pointer());
        call.recorder().start(static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks));
        return code;
    }
};

struct CloseSession : Timed {
    static int run(auto& call, auto...) {
        Claim claim(call, call.output());
        if (claim.holder() != nullptr) call.rank().contexts.remove_session(claim.holder()->value);
        const int code = claim.settle(call.forward());
        if (claim.released()) call.recorder().count_session(-1);
        return code;
    }
};

}  // namespace mpitrace::intercept::calls
