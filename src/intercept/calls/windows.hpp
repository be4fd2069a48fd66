// One-sided communication.
#pragma once

#include "intercept/calls/constructors.hpp"

namespace mpitrace::intercept::calls {

using event::RmaOp;
using event::RmaSyncOp;

struct OnWindow : InRole<Role::rma> {};

struct MakeWindow : OnWindow {
    static int run(auto& call, auto...) {
        const auto key = next_child_key(call);
        begin_together(call, CollectiveOp::create_handle);
        const int code = call.forward();
        if (code == mpi::success)
            open_context(call, call.output(), define_like_parent(call, HandleKind::win, key));
        return code;
    }
};

struct Access : OnWindow {
    static constexpr Literal exempt = "t";

    template <class AnyCall>
    static int access(AnyCall& call, RmaOp op, int target, std::uint64_t sent, std::uint64_t received) {
        Origin origin;
        if (AnyCall::has('R')) origin.id = call.thread.take_id();
        origin.transfer.operation = Operation::rma;
        if (call.context != nullptr && target != abi.proc_null) {
            origin.transfer.context = call.context->id;
            call.put(event::Rma{op, call.context->id, target, sent, received, origin.id});
        }
        if constexpr (AnyCall::has('R')) {
            return make_request(call, origin);
        } else {
            return call.forward();
        }
    }
};

/// Put, Get and Accumulate, with or without a request.
template <RmaOp Op>
struct Move : Access {
    static int run(auto& call, const void*, mpi::Count count, mpi::Datatype type, int target, mpi::Aint,
                   mpi::Count, mpi::Datatype target_type, auto...) {
        const auto size = bytes(call, count, type);
        use(call, HandleKind::datatype, value_of(target_type));
        return access(call, Op, target, Op == RmaOp::get ? 0 : size, Op == RmaOp::get ? size : 0);
    }
};

struct GetAccumulate : Access {
    static int run(auto& call, const void*, mpi::Count count, mpi::Datatype type, const void*,
                   mpi::Count result_count, mpi::Datatype result_type, int target, auto...) {
        const auto sent =
            value_of(call.template first<'o'>()) == value_of(abi.no_op) ? 0 : bytes(call, count, type);
        return access(call, RmaOp::fetch_and_accumulate, target, sent,
                      bytes(call, result_count, result_type));
    }
};

struct FetchAndOp : Access {
    static int run(auto& call, const void* operand, const void* result, mpi::Datatype type, int target,
                   auto...) {
        return GetAccumulate::run(call, operand, 1, type, result, 1, type, target);
    }
};

struct CompareAndSwap : Access {
    static int run(auto& call, const void*, const void*, const void*, mpi::Datatype type, int target,
                   auto...) {
        const auto size = bytes(call, 1, type);
        return access(call, RmaOp::compare_and_swap, target, 2 * size, size);
    }
};

struct Fence : OnWindow {
    static int run(auto& call, auto...) {
        begin_together(call, CollectiveOp::barrier);
        return call.forward();
    }
};

struct Synchronization : OnWindow {
    static int synchronize(auto& call, RmaSyncOp op, std::int32_t target) {
        call.thread.events.count_progress();
        const int code = call.forward();
        if (code == mpi::success && call.context != nullptr)
            call.put(event::RmaSync{op, call.context->id, target});
        return code;
    }
};

struct Lock : Synchronization {
    static int run(auto& call, int type, int target, int /*assertions*/, mpi::Win) {
        return synchronize(call, type == abi.lock_shared ? RmaSyncOp::lock_shared : RmaSyncOp::lock_exclusive,
                           peer_of(target));
    }
};

template <RmaSyncOp Op>
struct SynchronizeOne : Synchronization {
    static int run(auto& call, int target, mpi::Win) { return synchronize(call, Op, peer_of(target)); }
};

template <RmaSyncOp Op>
struct SynchronizeAll : Synchronization {
    static int run(auto& call, auto...) { return synchronize(call, Op, any_peer); }
};

}  // namespace mpitrace::intercept::calls
