// Waiting, testing, starting and freeing; generalized requests.
#pragma once

#include "intercept/calls/behaviour.hpp"
#include "intercept/record/spin.hpp"
#include "intercept/record/tested_requests.hpp"

namespace mpitrace::intercept::calls {

template <bool Polls = false>
struct OnRequests : Timed<Family::request> {
    static constexpr bool folds = Polls;
};

struct All;

/// Open MPI's MPI_Waitall reports the failure of a persistent request only if statuses are ignored. Where we
/// have put in our own, this does what it would have done.
inline int hidden_error(std::span<const MPI_Status> statuses, MPI_Request* requests) {
    int errors = 0;
    for (const auto& status : statuses) errors |= status.MPI_ERROR;
    if (likely(errors == MPI_SUCCESS)) return MPI_SUCCESS;
    const bool raised =
        raise_request_errors == nullptr ||
        raise_request_errors(static_cast<int>(statuses.size()), requests, "MPI_Waitall") != MPI_SUCCESS;
    return raised ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

/// Waiting and testing. `Form` knows the arguments: how many statuses there are, whether a test has found
/// anything, and which requests are complete.
template <class Form, bool Polls>
struct Completion : OnRequests<Polls> {
    template <class... Arguments>
    using Spinning = SpinningTest<Form, Arguments...>;
    /// Null unless the call is given just one.
    static MPI_Request* only_request(MPI_Request* request, auto...) { return request; }
    static MPI_Request* only_request(int count, MPI_Request* requests, auto...) {
        return likely(count == 1) ? requests : nullptr;
    }

    template <class AnyCall>
    static int run(AnyCall& call, auto... arguments) {
        const auto requests = call.output();
        int count = 1;
        if constexpr (AnyCall::signature[0] != 'R') count = std::max(0, std::get<0>(call.arguments));
        auto& statuses = std::get<AnyCall::signature.size() - 1>(call.arguments);
        if constexpr (Polls) {
            if (call.is_serial(HandleKind::request) && requests.pointer != nullptr) [[likely]] {
                // A single request is the rule, and then the loops are compiled away.
                return count == 1 ? test<Single>(call, requests, 1, statuses, arguments...)
                                  : test<Scratch>(call, requests, count, statuses, arguments...);
            }
        }
        Scratch<Holder*> holders;
        Scratch<MPI_Status> own_statuses;
        RequestClaims claims(call, requests, count, holders);
        const bool supplied = statuses == MPI_STATUSES_IGNORE && claims.need_statuses();
        if (supplied)
            statuses = own_statuses.take(Form::has_one_status ? 1 : static_cast<std::size_t>(count));
        const int code = call.forward([&](int result) {
            if constexpr (is_open_mpi && !Polls && std::is_same_v<Form, All>) {
                if (supplied && result == MPI_SUCCESS)
                    return hidden_error({statuses, static_cast<std::size_t>(count)}, requests.pointer);
            }
            return result;
        });
        if constexpr (Polls) {
            if (code == MPI_SUCCESS && !Form::found(arguments...)) return code;
        }
        Form::settle(claims, code, statuses != MPI_STATUSES_IGNORE ? statuses : nullptr, arguments...);
        return code;
    }

    template <template <class> class Room>
    static int test(auto& call, const Requests& requests, int count, MPI_Status*& statuses,
                    auto... arguments) {
        const auto size = static_cast<std::size_t>(count);
        Room<MPI_Request> before;
        Room<Holder*> holders;
        Room<MPI_Status> own_statuses;
        if (statuses == MPI_STATUSES_IGNORE) statuses = own_statuses.take(Form::has_one_status ? 1 : size);
        TestedRequests tested(call, requests, count, before.take(size), holders.take(size));
        const int code = call.forward();
        const bool in_vain = code == MPI_SUCCESS && !Form::found(arguments...);
        if (in_vain && call.is_folding()) [[likely]] {
            tested.found_nothing();
            return code;
        }
        tested.settle([=, filled = statuses](RequestClaims& claims) {
            if (!in_vain) Form::settle(claims, code, filled, arguments...);
        });
        return code;
    }
};

struct One {
    static constexpr bool has_one_status = true;
    static bool found(const MPI_Request*, const int* flag, auto...) { return *flag != 0; }
    static void settle(RequestClaims& claims, int, const MPI_Status* status, auto...) {
        claims.completed_one(0, status);
    }
};

struct Any {
    static constexpr bool has_one_status = true;
    static bool found(int, const MPI_Request*, const int*, const int* flag, auto...) { return *flag != 0; }
    /// An index that MPI has not set may be anything, and `completed_one` checks it.
    static void settle(RequestClaims& claims, int, const MPI_Status* status, int, const MPI_Request*,
                       const int* index, auto...) {
        if (index != nullptr) claims.completed_one(*index, status);
    }
};

struct All {
    static constexpr bool has_one_status = false;
    static bool found(int, const MPI_Request*, const int* flag, auto...) { return *flag != 0; }
    static void settle(RequestClaims& claims, int code, const MPI_Status* statuses, auto...) {
        claims.completed_all(code,
                             likely(code == MPI_SUCCESS) || is_in_status(claims, code) ? statuses : nullptr);
    }
    static bool is_in_status(const RequestClaims& claims, int code) {
        return claims.recorder().active() && error_class(code) == MPI_ERR_IN_STATUS;
    }
};

struct Some {
    static constexpr bool has_one_status = false;
    static bool found(int, const MPI_Request*, const int* done, auto...) { return *done > 0; }
    static void settle(RequestClaims& claims, int code, const MPI_Status* statuses, int, const MPI_Request*,
                       const int* done, const int* indices, auto...) {
        if (code == MPI_SUCCESS || All::is_in_status(claims, code))
            claims.completed_some(*done, indices, statuses);
    }
};

/// Start and Startall.
struct Start : Timed<Family::request, trace::Role::point_to_point> {
    static int run(auto& call, MPI_Request* request) { return run(call, 1, request); }
    static int run(auto& call, int count, MPI_Request*) {
        Scratch<Holder*> holders;
        RequestClaims claims(call, call.output(), count, holders);
        claims.before_start();
        const int code = call.forward();
        claims.after_start(code);
        return code;
    }
};

struct Cancel : OnRequests<> {
    static int run(auto& call, MPI_Request*) {
        cancel_request(call, call.output());
        return call.forward();
    }
};

struct Peek : OnRequests<true> {
    static int run(auto& call, MPI_Request request, const int* flag, MPI_Status*) {
        const int code = call.forward();
        if (code == MPI_SUCCESS) peeked_at_request(call, request, *flag != 0);
        return code;
    }
};

struct FreeRequest : OnRequests<> {
    static int run(auto& call, MPI_Request*) {
        Claim claim(call, call.output());
        if (claim.holder() != nullptr) check_freeing(call, *claim.holder());
        const int code = claim.settle(call.forward());
        if (claim.released()) freed_request(call, *claim.holder());
        return code;
    }
};

/// A call that makes a request of which nothing more is recorded.
template <Operation Does, Family Of = Family::request>
struct MakesRequest : Timed<Of> {
    static int run(auto& call, auto...) {
        Origin origin;
        origin.transfer.operation = Does;
        return make_request(call, origin);
    }
};

struct CompleteGeneralized : OnRequests<> {
    static int run(auto& call, MPI_Request request) {
        // First, because a thread that waits for it can release it before MPI returns here.
        complete_generalized(call, request);
        return call.forward();
    }
};

}  // namespace mpitrace::intercept::calls
