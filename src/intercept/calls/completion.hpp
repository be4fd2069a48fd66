// Waiting, testing, starting and freeing; generalized requests.
#pragma once

#include "intercept/calls/behaviour.hpp"
#include "intercept/requests.hpp"

namespace mpitrace::intercept::calls {

template <bool Polls = false>
struct OnRequests : Timed<Family::request> {
    static constexpr bool folds = Polls;
};

struct Wait : OnRequests<> {
    static int run(auto& call, MPI_Request*, MPI_Status*& status) {
        RequestClaims claims(call, call.output(), 1);
        claims.want_statuses(status, 1);
        const int code = call.forward();
        claims.completed_one(0);
        return code;
    }
};

struct Test : OnRequests<true> {
    static int run(auto& call, MPI_Request*, const int* flag, MPI_Status*& status) {
        RequestClaims claims(call, call.output(), 1);
        claims.want_statuses(status, 1);
        const int code = call.forward();
        if (code != MPI_SUCCESS || *flag != 0) claims.completed_one(0);
        return code;
    }
};

/// Waitany and Testany. An index that MPI has not set may be anything, and `completed_one` checks it.
template <bool Polls>
struct CompleteAny : OnRequests<Polls> {
    template <class AnyCall>
    static int run(AnyCall& call, int count, MPI_Request*, const int* index, auto...) {
        RequestClaims claims(call, call.output(), count);
        claims.want_statuses(std::get < Polls ? 4 : 3 > (call.arguments), 1);
        const int code = call.forward();
        if (index != nullptr) claims.completed_one(*index);
        return code;
    }
};

struct Waitall : OnRequests<> {
    static int run(auto& call, int count, MPI_Request*, MPI_Status*& statuses) {
        RequestClaims claims(call, call.output(), count);
        claims.want_statuses(statuses, count);
        const int code = call.forward();
        claims.completed_all(code);
        return code;
    }
};

struct Testall : OnRequests<true> {
    static int run(auto& call, int count, MPI_Request*, const int* flag, MPI_Status*& statuses) {
        RequestClaims claims(call, call.output(), count);
        claims.want_statuses(statuses, count);
        const int code = call.forward();
        if (code != MPI_SUCCESS || *flag != 0) claims.completed_all(code);
        return code;
    }
};

/// Waitsome and Testsome.
template <bool Polls>
struct CompleteSome : OnRequests<Polls> {
    static int run(auto& call, int count, MPI_Request*, const int* done, const int* indices,
                   MPI_Status*& statuses) {
        RequestClaims claims(call, call.output(), count);
        claims.want_statuses(statuses, count);
        const int code = call.forward();
        if (code == MPI_SUCCESS || (recorder().active() && error_class(code) == MPI_ERR_IN_STATUS)) {
            claims.completed_some(*done, indices);
        }
        return code;
    }
};

/// Start and Startall.
struct Start : Timed<Family::request, trace::Role::point_to_point> {
    static int run(auto& call, MPI_Request* request) { return run(call, 1, request); }
    static int run(auto& call, int count, MPI_Request*) {
        RequestClaims claims(call, call.output(), count);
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
