// MPICH's streams and thread communicators, and its callbacks that carry a state.
#pragma once

#include "intercept/calls/constructors.hpp"

namespace mpitrace::intercept::calls {

/// Threads may use streams and thread communicators at once, whatever the thread level.
struct OpenStream : Timed {
    static int run(auto& call, auto...) {
        call.recorder().set_thread_level(true);
        return call.forward();
    }
};

/// Makes a communicator whose ends are threads or streams. OTF2 has no place for those, so it gets no
/// definition.
struct MakeThreaded : OnCommunicator {
    static int run(auto& call, auto...) {
        begin_together(call, CollectiveOp::create_handle);
        const int code = OpenStream::run(call);
        if (code == mpi::success) open_context(call, call.output(), nullptr);
        return code;
    }
};

/// A device's queue does the work later and unseen. The handles are still followed.
template <class Behaviour>
struct Enqueued : Behaviour {
    static int run(auto& call, auto... arguments) {
        call.recorder().journal().note_timeline_gap("the program leaves messages to a device's queue");
        return Behaviour::run(call, arguments...);
    }
};

template <std::size_t Index, CallbackKind Kind>
struct WithCallback : Timed {
    static int run(auto& call, auto...) {
        wrap(call.recorder(), std::get<Index>(call.arguments), Kind);
        return call.forward();
    }
};

/// Makes an op or an error handler, as the Fortran bindings do. `InFortran` is the index of their handle.
template <CallbackKind Kind, std::size_t InFortran>
struct WithState : Timed {
    static int run(auto& call, auto...) {
        const int code = WithCallback<0, Kind>::run(call);
        auto made = call.output();
        if (const auto* binding = call.fortran()) made.address = binding->arguments[InFortran];
        if (code == mpi::success) create(call, made);
        return code;
    }
};

}  // namespace mpitrace::intercept::calls
