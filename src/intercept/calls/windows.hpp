// One-sided communication.
#pragma once

#include "intercept/calls/constructors.hpp"
#include "intercept/record/window_group.hpp"

namespace mpitrace::intercept::calls {

using event::RmaOp;

struct OnWindow : InRole<Role::rma> {};

struct MakeWindow : OnWindow {
    /// MPI_Win_create, the two that allocate, and MPI_Win_create_dynamic.
    static event::WindowOpened memory(const void* base, mpi::Aint size, mpi::Aint unit, mpi::Info, auto...) {
        return {{},
                reinterpret_cast<Word>(base),
                static_cast<std::uint64_t>(size),
                static_cast<std::uint64_t>(unit),
                0};
    }
    static event::WindowOpened memory(mpi::Aint size, mpi::Aint unit, mpi::Info info, mpi::Comm, void* base,
                                      auto) {
        return memory(base != nullptr ? field_at<void*>(base, 0) : nullptr, size, unit, info);
    }
    static event::WindowOpened memory(mpi::Info, mpi::Comm, auto) { return {{}, 0, 0, 1, flag::dynamic}; }

    static int run(auto& call, auto... arguments) {
        const auto key = next_child_key(call);
        begin_together(call, CollectiveOp::create_handle);
        const int code = call.forward();
        if (code != mpi::success) return code;
        auto* window = define_like_parent(call, HandleKind::win, key);
        create_context(call, call.output(), window);
        auto opened = memory(arguments...);
        opened.window = id_of(window);
        if (window != nullptr) call.put(opened);
        return code;
    }
};

struct Access : OnWindow {
    static constexpr Literal exempt = "t";

    struct Target {
        int rank;
        mpi::Aint displacement;
        Buffer data;
    };

    template <class AnyCall>
    static int access(AnyCall& call, RmaOp op, const Buffer& out, const Buffer& in, const Target& target) {
        Origin origin;
        origin.transfer.operation = Operation::rma;
        if (target.rank != abi.proc_null) origin.transfer.context = id_of(call.context);
        origin.transfer.destination = peer_of(target.rank);
        origin.transfer.sent = out.bytes();
        origin.transfer.received = in.bytes();
        origin.number = static_cast<std::uint64_t>(target.displacement);
        if constexpr (AnyCall::has('o')) set_reduction(call, origin.transfer, call.template first<'o'>());
        const Setting<&event::Arguments::access> kind{op};
        if constexpr (AnyCall::has('R')) {
            return make_request(call, origin, kind, from(out), into(in), at_target(target.data));
        } else {
            start(call, origin, kind, from(out), into(in), at_target(target.data));
            return call.forward();
        }
    }
};

/// Put, Get and Accumulate, with or without a request.
template <RmaOp Op>
struct Move : Access {
    static int run(auto& call, const void* address, mpi::Count count, mpi::Datatype type, int target,
                   mpi::Aint displacement, mpi::Count target_count, mpi::Datatype target_type, auto...) {
        const auto own = buffer_of(call, address, count, type);
        return access(call, Op, Op == RmaOp::get ? Buffer{} : own, Op == RmaOp::get ? own : Buffer{},
                      {target, displacement, buffer_of(call, nullptr, target_count, target_type)});
    }
};

struct GetAccumulate : Access {
    static int run(auto& call, const void* operand, mpi::Count count, mpi::Datatype type, const void* result,
                   mpi::Count result_count, mpi::Datatype result_type, int target, mpi::Aint displacement,
                   mpi::Count target_count, mpi::Datatype target_type, mpi::Op op, auto...) {
        const auto out =
            value_of(op) == value_of(abi.no_op) ? Buffer{} : buffer_of(call, operand, count, type);
        return access(call, RmaOp::fetch_and_accumulate, out,
                      buffer_of(call, result, result_count, result_type),
                      {target, displacement, buffer_of(call, nullptr, target_count, target_type)});
    }
};

struct FetchAndOp : Access {
    static int run(auto& call, const void* operand, const void* result, mpi::Datatype type, int target,
                   mpi::Aint displacement, mpi::Op op, auto...) {
        return GetAccumulate::run(call, operand, 1, type, result, 1, type, target, displacement, 1, type, op);
    }
};

struct CompareAndSwap : Access {
    static int run(auto& call, const void* operand, const void* /*compared*/, const void* result,
                   mpi::Datatype type, int target, mpi::Aint displacement, auto...) {
        auto out = buffer_of(call, operand, 1, type);
        out.moved = 2;
        return access(call, RmaOp::compare_and_swap, out, {result, 1, out.layout},
                      {target, displacement, {nullptr, 1, out.layout}});
    }
};

using Synchronizes = Setting<&event::Arguments::synchronization>;

inline std::uint32_t flags_of_assertions(int assertions) {
    const auto has = [&](int mode, std::uint32_t flag) { return (assertions & mode) != 0 ? flag : 0; };
    return has(abi.mode_nocheck, flag::no_check) | has(abi.mode_nostore, flag::no_store) |
           has(abi.mode_noput, flag::no_put) | has(abi.mode_noprecede, flag::no_precede) |
           has(abi.mode_nosucceed, flag::no_succeed);
}

inline void start_synchronization(Call& call, Synchronization what, std::int32_t target, int assertions,
                                  const auto&... details) {
    Origin origin;
    origin.flags = flags_of_assertions(assertions);
    origin.transfer.operation = Operation::rma;
    origin.transfer.context = id_of(call.context);
    origin.transfer.destination = target;
    start(call, origin, Synchronizes{what}, details...);
}

struct Fence : OnWindow {
    static int run(auto& call, int assertions, mpi::Win) {
        auto origin = collective_origin(call, CollectiveOp::barrier);
        origin.flags = flags_of_assertions(assertions);
        begin(call, origin, Synchronizes{Synchronization::fence});
        return call.forward();
    }
};

/// What completes or begins the accesses to a target, or to `any_peer` for all.
struct OnTarget : OnWindow {
    static int synchronize(auto& call, Synchronization what, std::int32_t target, int assertions = 0) {
        call.thread.events.count_progress();
        if (target != no_peer || what == Synchronization::complete)
            start_synchronization(call, what, target, assertions);
        return call.forward();
    }
};

struct Lock : OnTarget {
    static int run(auto& call, int type, int target, int assertions, mpi::Win) {
        const auto what =
            type == abi.lock_shared ? Synchronization::lock_shared : Synchronization::lock_exclusive;
        return synchronize(call, what, peer_of(target), assertions);
    }
    static int run(auto& call, int assertions, mpi::Win) {
        return synchronize(call, Synchronization::lock_shared, any_peer, assertions);
    }
};

/// Unlocks and flushes.
template <Synchronization What>
struct Synchronize : OnTarget {
    static int run(auto& call, int target, mpi::Win) { return synchronize(call, What, peer_of(target)); }
    static int run(auto& call, mpi::Win) { return synchronize(call, What, any_peer); }
};

struct CompleteEpoch : OnTarget {
    static int run(auto& call, mpi::Win) { return synchronize(call, Synchronization::complete, no_peer); }
};

/// MPI_Win_post and MPI_Win_start.
template <Synchronization What>
struct OpenEpoch : OnWindow {
    static int run(auto& call, mpi::Group group, int assertions, mpi::Win window) {
        start_synchronization(call, What, no_peer, assertions, WindowGroup(call, group, window));
        return call.forward();
    }
};

struct WaitForEpoch : OnWindow {
    static int run(auto& call, mpi::Win) {
        start_synchronization(call, Synchronization::wait, no_peer, 0);
        return call.forward();
    }
};

struct TestEpoch : Query {
    static int run(auto& call, mpi::Win, const int* ended) {
        const int code = call.forward();
        if (code == mpi::success && *ended != 0)
            start_synchronization(call, Synchronization::wait, no_peer, 0);
        return code;
    }
};

/// MPI_Win_attach and MPI_Win_detach.
struct ChangeMemory : Timed {
    struct Memory {
        const void* base;
        std::uint64_t size;

        void add_to(trace::ArgumentsKey& key) const { key.add(reinterpret_cast<Word>(base), size); }
        void fill(event::Arguments& arguments) const {
            arguments.receive.address = reinterpret_cast<Word>(base);
            arguments.transfer.received = size;
        }
        static void list(trace::EventWriter& /*events*/) {}
    };

    static int run(auto& call, mpi::Win, const void* base, mpi::Aint size) {
        start_synchronization(call, Synchronization::attach, no_peer, 0,
                              Memory{base, static_cast<std::uint64_t>(size)});
        return call.forward();
    }
    static int run(auto& call, mpi::Win, const void* base) {
        start_synchronization(call, Synchronization::detach, no_peer, 0, Memory{base, 0});
        return call.forward();
    }
};

}  // namespace mpitrace::intercept::calls
