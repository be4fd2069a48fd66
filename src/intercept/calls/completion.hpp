// Waiting, testing, starting and freeing; generalized requests.
#pragma once

#include "intercept/calls/behaviour.hpp"
#include "intercept/record/spin.hpp"
#include "intercept/record/tested_requests.hpp"

namespace mpitrace::intercept::calls {

using StoredRequest = mpi::Stored<mpi::Request>;

struct All;

/// Waiting and testing. `Form` knows the arguments: how many statuses there are, whether a test has found
/// anything, and which requests are complete.
template <class Form, bool Polls>
struct Completion : Timed {
    static constexpr bool folds = Polls;
    template <class... Arguments>
    using Spinning = SpinningTest<Form, Arguments...>;
    /// Null unless the call is given just one.
    static StoredRequest* only_request(StoredRequest* request, auto...) { return request; }
    static StoredRequest* only_request(int count, StoredRequest* requests, auto...) {
        return likely(count == 1) ? requests : nullptr;
    }

    template <class AnyCall>
    static int run(AnyCall& call, auto... arguments) {
        const auto requests = call.output();
        int count = 1;
        if constexpr (AnyCall::signature[0] != 'R') count = std::max(0, std::get<0>(call.arguments));
        if (!has_room_for(count)) return call.forward();
        auto& statuses = std::get<AnyCall::signature.size() - 1>(call.arguments);
        if constexpr (Polls) {
            if (call.thread.solitude.lasts() && !call.may_be_left() && requests.pointer != nullptr)
                [[likely]] {
                // A single request is the rule, and then the loops are compiled away.
                return count == 1 ? test<Single>(call, requests, 1, statuses, arguments...)
                                  : test<Scratch>(call, requests, count, statuses, arguments...);
            }
        }
        return claim_first(call, requests, count, statuses, arguments...);
    }

    static int claim_first(auto& call, const Requests& requests, int count, mpi::Status*& statuses,
                           auto... arguments) {
        Scratch<Holder*> holders;
        Scratch<mpi::StatusRoom> own_statuses;
        RequestClaims claims(call, requests, count, holders);
        const bool supplied = is_ignored(statuses) && claims.need_statuses();
        if (supplied)
            statuses =
                own_statuses.take(Form::has_one_status ? 1 : static_cast<std::size_t>(count))->status();
        const int code = call.forward([&](int result) {
            if constexpr (!Polls && std::is_same_v<Form, All>) {
                if (supplied && result == mpi::success && abi.waitall_without_statuses != nullptr)
                    return abi.waitall_without_statuses(count, std::get<1>(call.arguments), statuses);
            }
            return result;
        });
        if constexpr (Polls) {
            if (code == mpi::success && !Form::found(arguments...)) {
                call.thread.events.note_failed_poll();
                return code;
            }
        }
        Form::settle(claims, code, !is_ignored(statuses) ? statuses : nullptr, arguments...);
        return code;
    }

    template <template <class> class Room>
    static int test(auto& call, const Requests& requests, int count, mpi::Status*& statuses,
                    auto... arguments) {
        const auto size = static_cast<std::size_t>(count);
        Room<std::uint64_t> before;
        Room<Holder*> holders;
        Room<mpi::StatusRoom> own_statuses;
        if (is_ignored(statuses)) statuses = own_statuses.take(Form::has_one_status ? 1 : size)->status();
        TestedRequests tested(call, requests, count, before.take(size), holders.take(size));
        const int code = call.forward();
        const bool in_vain = code == mpi::success && !Form::found(arguments...);
        if (in_vain && call.is_unwritten()) [[likely]] {
            tested.found_nothing();
            call.thread.events.note_failed_poll();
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
    static bool found(const StoredRequest*, const int* flag, auto...) { return *flag != 0; }
    static void settle(RequestClaims& claims, int, const mpi::Status* status, auto...) {
        claims.completed_one(0, status);
    }
};

struct Any {
    static constexpr bool has_one_status = true;
    static bool found(int, const StoredRequest*, const int*, const int* flag, auto...) { return *flag != 0; }
    /// An index that MPI has not set may be anything, and `completed_one` checks it.
    static void settle(RequestClaims& claims, int, const mpi::Status* status, int, const StoredRequest*,
                       const int* index, auto...) {
        if (index != nullptr) claims.completed_one(*index, status);
    }
    static void each_done(auto visit, int, const int* index, const int* flag, auto...) {
        if (*flag != 0) visit(*index);
    }
};

struct All {
    static constexpr bool has_one_status = false;
    static bool found(int, const StoredRequest*, const int* flag, auto...) { return *flag != 0; }
    static void settle(RequestClaims& claims, int code, const mpi::Status* statuses, auto...) {
        claims.completed_all(code,
                             likely(code == mpi::success) || is_in_status(claims, code) ? statuses : nullptr);
    }
    static void each_done(auto visit, int count, const int* flag, auto...) {
        for (int index = 0; *flag != 0 && index < count; ++index) visit(index);
    }
    static bool is_in_status(const RequestClaims& claims, int code) {
        return claims.recorder().active() && error_class(code) == abi.err_in_status;
    }
};

struct Some {
    static constexpr bool has_one_status = false;
    static bool found(int, const StoredRequest*, const int* done, auto...) { return *done > 0; }
    static void settle(RequestClaims& claims, int code, const mpi::Status* statuses, int,
                       const StoredRequest*, const int* done, const int* indices, auto...) {
        if (code == mpi::success || All::is_in_status(claims, code))
            claims.completed_some(*done, indices, statuses);
    }
    static void each_done(auto visit, int, const int* done, const int* indices, auto...) {
        for (int index = 0; index < *done; ++index) visit(indices[index]);
    }
};

/// Start and Startall.
struct Start : InRole<trace::Role::point_to_point> {
    static int run(auto& call, StoredRequest* request) { return run(call, 1, request); }
    static int run(auto& call, int count, StoredRequest*) {
        if (!has_room_for(count)) return call.forward();
        Scratch<Holder*> holders;
        RequestClaims claims(call, call.output(), count, holders);
        claims.before_start();
        const int code = call.forward();
        claims.after_start(code);
        return code;
    }
};

struct Cancel : Timed {
    static int run(auto& call, StoredRequest*) {
        cancel_request(call, call.output());
        return call.forward();
    }
};

/// Asks whether requests are complete, and releases none.
struct Peek : Query {
    static int run(auto& call, mpi::Request request, const int* flag, mpi::Status*) {
        const int code = call.forward();
        if (code == mpi::success) peeked_at_request(call, value_of(request));
        if (code == mpi::success && *flag != 0) saw_done(call, value_of(request));
        return code;
    }
};

struct IsComplete : Query {
    static int run(auto& call, mpi::Request request) {
        const int answer = call.forward_for_result();
        peeked_at_request(call, value_of(request));
        if ((answer & UINT8_MAX) != 0) saw_done(call, value_of(request));  // It may be a bool.
        return answer;
    }
};

/// Asks about an array of requests. `Form` says which of them were found complete.
template <class Form>
struct PeekMany : Query {
    static int run(auto& call, int count, const StoredRequest* requests, auto... results) {
        const int code = call.forward();
        if (code != mpi::success) return code;
        const auto at = [&](int index) { return request_at(requests, static_cast<std::size_t>(index)); };
        for (int index = 0; index < count; ++index) peeked_at_request(call, at(index));
        Form::each_done(
            [&](int index) {
                if (index >= 0) saw_done(call, at(index));
            },
            count, results...);
        return code;
    }
};

struct FreeRequest : Timed {
    static int run(auto& call, StoredRequest*) {
        Claim claim(call, call.output());
        if (claim.holder() != nullptr) check_freeing(call, *claim.holder());
        const int code = claim.settle(call.forward());
        if (claim.released()) freed_request(call, *claim.holder());
        return code;
    }
};

/// A call that makes a request of which nothing more is recorded.
template <Operation Does>
struct MakesRequest : Timed {
    static int run(auto& call, auto...) {
        Origin origin;
        origin.transfer.operation = Does;
        return make_request(call, origin);
    }
};

using Generalized = MakesRequest<Operation::generalized>;

struct CompleteGeneralized : Timed {
    static int run(auto& call, mpi::Request request) {
        // First, because a thread that waits for it can release it before MPI returns here.
        complete_generalized(call, request);
        return call.forward();
    }
};

}  // namespace mpitrace::intercept::calls
