// One-sided communication.
#pragma once

#include "intercept/calls/constructors.hpp"

namespace mpitrace::intercept::calls {

using event::RmaOp;

struct OnWindow : InRole<Role::rma> {};

inline Epochs* epochs_of(const Call& call) {
    return call.context != nullptr ? call.context->epochs : nullptr;
}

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

    /// Only MPI_Win_create is given memory.
    static OwnedOffer inspect_memory(Call& call, const void* base, mpi::Aint size, mpi::Aint, auto...) {
        const auto address = reinterpret_cast<Word>(base);
        const Block bytes{address, size > 0 ? 1U : 0U, 0,
                          Typemap::of_run({0, static_cast<std::uint64_t>(size)})};
        const auto key = trace::ArgumentsKey().add(call.site.id, address, size);
        return OwnedOffer(examine_buffers(call.caller(), key, Term::request, {{}, {}, bytes}));
    }

    template <class AnyCall>
    static int run(AnyCall& call, auto... arguments) {
        OwnedOffer offer;
        if constexpr (AnyCall::has('|')) offer = inspect_memory(call, arguments...);
        const auto key = next_child_key(call);
        begin_together(call, CollectiveOp::create_handle);
        const int code = call.forward();
        if (code != mpi::success) return code;
        auto* window = define_like_parent(call, HandleKind::win, key);
        create_context(call, call.output(), window);
        auto opened = memory(arguments...);
        if (window == nullptr) return code;
        opened.window = window->id;
        call.put(opened);
        window->mode = static_cast<int>(opened.flags);
        window->epochs = new Epochs();
        if (offer != nullptr) lend_to_context(call, window->exposed, std::move(*offer));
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
        auto* const epochs = origin.transfer.destination >= 0 ? epochs_of(call) : nullptr;
        if (epochs != nullptr) epochs->check_access(call, target.rank, AnyCall::has('R'));
        if constexpr (AnyCall::has('R')) {
            return make_request(call, origin, kind, from(out), into(in), at_target(target.data));
        } else {
            const auto offer = inspect(call, origin, Term::request, from(out), into(in));
            start(call, origin, kind, from(out), into(in), at_target(target.data));
            const int code = call.forward();
            if (offer != nullptr && code == mpi::success && epochs != nullptr)
                lend_to_context(call, call.context->loans, std::move(*offer), target.rank);
            return code;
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

/// Forwards a call that opens, ends or flushes an epoch.
inline int synchronize_epochs(auto& call, Synchronization what, std::int32_t target, int assertions = 0) {
    auto* const epochs = epochs_of(call);
    const auto flags = flags_of_assertions(assertions);
    if (epochs != nullptr) epochs->check(call, what, target, flags);
    const int code = call.forward();
    if (epochs != nullptr && code == mpi::success) epochs->change(call, what, target, flags);
    return code;
}

struct Fence : OnWindow {
    static int run(auto& call, int assertions, mpi::Win) {
        auto origin = collective_origin(call, CollectiveOp::barrier);
        origin.flags = flags_of_assertions(assertions);
        begin(call, origin, Synchronizes{Synchronization::fence});
        return synchronize_epochs(call, Synchronization::fence, any_peer, assertions);
    }
};

/// What completes or begins the accesses to a target, or to `any_peer` for all.
struct OnTarget : OnWindow {
    static int synchronize(auto& call, Synchronization what, std::int32_t target, int assertions = 0) {
        call.thread.events.count_progress();
        if (target == no_peer && what != Synchronization::complete) return call.forward();
        start_synchronization(call, what, target, assertions);
        return synchronize_epochs(call, what, target, assertions);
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
        const WindowGroup members(call, group, window);
        start_synchronization(call, What, no_peer, assertions, members);
        const int code = synchronize_epochs(call, What, no_peer, assertions);
        if (What == Synchronization::start && code == mpi::success && epochs_of(call) != nullptr)
            epochs_of(call)->aim_at(members);
        return code;
    }
};

struct WaitForEpoch : OnWindow {
    static int run(auto& call, mpi::Win) {
        start_synchronization(call, Synchronization::wait, no_peer, 0);
        return synchronize_epochs(call, Synchronization::wait, no_peer);
    }
};

struct TestEpoch : Query {
    static int run(auto& call, mpi::Win, const int* ended) {
        auto* const epochs = epochs_of(call);
        if (epochs != nullptr) epochs->check(call, Synchronization::wait, no_peer, 0);
        const int code = call.forward();
        if (code == mpi::success && *ended == 0) call.thread.events.note_failed_poll();
        if (code != mpi::success || *ended == 0) return code;
        start_synchronization(call, Synchronization::wait, no_peer, 0);
        if (epochs != nullptr) epochs->change(call, Synchronization::wait, no_peer, 0);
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
