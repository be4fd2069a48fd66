// A behaviour says what the functions of one shape mean. Its `run` is given the Invocation and the arguments;
// it records what the call sets out to do, forwards it, and records what came of it.
#pragma once

#include "intercept/record/invocation.hpp"
#include "intercept/record/transfers.hpp"

namespace mpitrace::intercept::calls {

/// A call that is only timed, and the defaults of the other behaviours.
template <Family Of = Family::other, trace::Role As = trace::Role::function>
struct Timed {
    static constexpr Family family = Of;
    static constexpr trace::Role role = As;
    static constexpr bool folds = false;
    /// The kinds of handle whose use the behaviour notes by itself, or that MPI may ignore.
    static constexpr Literal exempt = "";

    static int run(auto& call, auto...) { return call.forward(); }
};

/// A cheap question. Runs of them are folded.
template <Family Of = Family::other>
struct Query : Timed<Of> {
    static constexpr bool folds = true;
};

/// A query that returns its answer and no error code.
template <Family Of = Family::other>
struct Conversion : Query<Of> {
    static auto run(auto& call, auto...) { return call.forward_for_result(); }
};

/// Makes the handle that its last handle pointer points to.
template <Family Of = Family::other>
struct Makes : Timed<Of> {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code == MPI_SUCCESS) create(call, call.output());
        return code;
    }
};

template <Family Of = Family::other>
struct Frees : Timed<Of> {
    static int run(auto& call, auto...) {
        Claim claim(call, call.output());
        return claim.settle(call.forward());
    }
};

/// Forwards a call that makes a request. With `flag::persistent` the operation starts later.
inline int make_request(auto& call, Origin& origin) {
    if (origin.id == trace::HandleId::none) origin.id = call.thread.take_id();
    if ((origin.flags & flag::persistent) == 0) {
        origin.flags |= flag::active;
        origin.posted = post(call, origin.transfer, origin.id);
    }
    const int code = call.forward();
    // An error handler takes the post back, and in MPICH it can yet turn the failure into a success.
    if (call.ran_callbacks()) origin.posted = false;
    if (code == MPI_SUCCESS) create(call, call.template first<'R'>(), origin);
    return code;
}

}  // namespace mpitrace::intercept::calls
