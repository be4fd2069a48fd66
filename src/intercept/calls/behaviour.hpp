// A behaviour says what the functions of one shape mean. Its `run` is given the Invocation and the arguments;
// it records what the call sets out to do, forwards it, and records what came of it.
//
// That of a message or a collective has two steps instead: `plan` is given the arguments, and `carry_out` its
// result. See plans.hpp.
#pragma once

#include "intercept/record/invocation.hpp"
#include "intercept/record/plans.hpp"

namespace mpitrace::intercept::calls {

/// A call that is only timed, and the defaults of the other behaviours.
struct Timed {
    static constexpr trace::Role role = trace::Role::function;
    static constexpr bool folds = false;
    static constexpr Allowed allowed = Allowed::while_initialized;
    /// Whatever the thread level.
    static constexpr bool from_any_thread = false;
    /// The kinds of handle whose use the behaviour notes by itself, or that MPI may ignore.
    static constexpr Literal exempt = "";

    static int run(auto& call, auto...) { return call.forward(); }
};

template <trace::Role As>
struct InRole : Timed {
    static constexpr trace::Role role = As;
};

/// It may be called before MPI_Init and after MPI_Finalize.
template <class Behaviour, Allowed When = Allowed::anytime>
struct Anytime : Behaviour {
    static constexpr Allowed allowed = When;
    static constexpr bool from_any_thread = true;
};
template <class Behaviour>
using FromAnyThread = Anytime<Behaviour, Allowed::while_initialized>;
template <class Behaviour>
using AnytimeSince4 = Anytime<Behaviour, Allowed::anytime_since_4>;

/// A cheap question. Runs of them are folded.
struct Query : Timed {
    static constexpr bool folds = true;
};

/// A query that returns its answer and no error code.
struct Conversion : Query {
    static constexpr bool from_any_thread = true;
    static auto run(auto& call, auto...) { return call.forward_for_result(); }
};

/// Makes the handle that its last handle pointer points to.
struct Makes : Timed {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code == mpi::success) create(call, call.output());
        return code;
    }
};

struct Frees : Timed {
    static int run(auto& call, auto...) {
        Claim claim(call, call.output());
        return claim.settle(call.forward());
    }
};

/// Forwards a call that makes a request.
inline int post(auto& call, Plan& plan, trace::HandleId id) {
    NewHandle made(call, id, plan.origin, plan.outline);
    if (plan.outline.detailed != 0 && plan.kept != nullptr)
        delete std::exchange(made.details().kept, plan.kept.release());
    const auto offer = std::move(plan.offer);
    const bool started = start_defined(call, plan.origin, plan.arguments, id);
    const int code = call.forward();
    if (code != mpi::success) return code;
    const auto variable = call.template first<'R'>();
    auto* request = made.establish(HandleKind::request, variable.value(), variable.address);
    if (request == nullptr) return code;
    // An error handler takes the start back, and in MPICH it can yet turn the failure into a success.
    if (likely(started) && likely(!call.ran_callbacks())) {
        call.put(event::PostedCreated{});
    } else if (call.on_timeline()) {
        call.put(event::Created{HandleKind::request, id});
    }
    if (unlikely(offer != nullptr)) lend_to_request(call, *request, std::move(*offer));
    return code;
}

/// The same for an operation that is planned anew each time.
inline int make_request(auto& call, Origin& origin, const auto&... details) {
    if (origin.id == trace::HandleId::none) origin.id = call.thread.take_id();
    auto plan = plan_of<Term::request>(call, origin, details...);
    return post(call, plan, origin.id);
}

}  // namespace mpitrace::intercept::calls
