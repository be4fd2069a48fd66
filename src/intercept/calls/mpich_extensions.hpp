// MPICH's polled requests, streams and thread communicators, and its callbacks that carry a state.
#pragma once

#include "intercept/calls/completion.hpp"
#include "intercept/calls/constructors.hpp"

namespace mpitrace::intercept::calls {

/// MPIX_Grequest_start.
struct StartPolled : Timed {
    /// Without a wait_fn, the request comes one argument earlier than described.
    struct Shorter : Timed {
        static int run(auto& call, auto...) {
            const int code = call.forward();
            const void* request = std::get<5>(call.arguments);
            Origin origin;
            origin.transfer.operation = Operation::generalized;
            origin.flags = flag::active;
            if (code == mpi::success)
                create(call, {HandleKind::request, request, reinterpret_cast<Word>(request), 0}, origin);
            return code;
        }
    };

    static int run(auto& call, auto...) {
        using enum CallbackKind;
        return abi.polled_start_has_wait ? WithPolledCallbacks<Generalized>::run(call)
                                         : WithCallbacks<Shorter, grequest_query, grequest_free,
                                                         grequest_cancel, grequest_poll>::run(call);
    }
};

/// Threads may use streams and thread communicators at once, whatever the thread level.
struct OpenStream : Timed {
    static int run(auto& call, auto...) {
        call.recorder().note_thread_multiple();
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
