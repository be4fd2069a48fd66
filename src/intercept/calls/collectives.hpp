// Collectives. A shape finds the buffers among the arguments; the blocking, non-blocking and persistent
// forms of a collective share it.
#pragma once

#include "intercept/calls/behaviour.hpp"
#include "intercept/record/neighbours.hpp"

namespace mpitrace::intercept::calls {

using trace::CollectiveOp;
using trace::Role;

/// This rank's part in a collective.
class Part {
public:
    Part(Call& call, Origin& origin) : origin_(origin), call_(call), comm_(*call.context) {}

    [[nodiscard]] bool is_inter() const { return comm_.remote_members > 0; }
    [[nodiscard]] std::uint32_t rank() const { return comm_.rank; }

    [[nodiscard]] Peers peers(bool but_self = false) const {
        return {comm_.peers(), 0, but_self ? comm_.rank : UINT32_MAX};
    }
    [[nodiscard]] Peers members() const { return {comm_.members, 0, UINT32_MAX, !is_inter()}; }
    [[nodiscard]] Peers sources() const {
        return {comm_.sources, comm_.absent_neighbours, UINT32_MAX, false};
    }
    [[nodiscard]] Peers destinations() {
        const Peers peers{comm_.destinations, comm_.absent_neighbours, UINT32_MAX, false};
        origin_.transfer.neighbours = peers.moved();
        return peers;
    }

    /// Also notes it in the flags.
    bool in_place(const void* address) {
        if (is_in_place(address)) origin_.flags |= flag::in_place;
        return is_in_place(address);
    }

    Buffer one(const void* address, mpi::Count count, mpi::Datatype type) {
        auto buffer = buffer_of(call_, address, count, type);
        if (in_place(address)) buffer.blocks = 0;
        return buffer;
    }
    /// A buffer with a block for each peer.
    Buffer each(Peers peers, const void* address, mpi::Count count, mpi::Datatype type) {
        auto buffer = one(address, count, type);
        buffer.blocks *= peers.count;
        buffer.moved = peers.moved();
        buffer.sparse = peers.absent != 0;
        return buffer;
    }
    VaryingBuffer each(Peers peers, const void* address, Numbers counts, Numbers offsets, auto types) {
        in_place(address);
        return {call_, {address, peers, counts, offsets, rank()}, types};
    }

    /// This rank's block among those of all, as the buffer at `address`.
    Buffer own(const void* address, mpi::Count count, mpi::Datatype type) {
        return one(address, count, type);
    }
    Buffer own(const void* address, Numbers counts, Numbers /*offsets*/, mpi::Datatype type) {
        return counts ? one(address, counts[rank()], type) : Buffer{};
    }

    struct Duty {
        bool root;
        bool leaf;  ///< It has a block of its own to give or take.
    };
    Duty rooted_at(int root) {
        if (!is_inter()) {
            origin_.transfer.root = root;
            return {root == static_cast<int>(comm_.rank), true};
        }
        origin_.transfer.root = root == abi.root        ? trace::root_is_self
                                : root == abi.proc_null ? trace::root_in_this_group
                                                        : root;
        return {root == abi.root, root >= 0};
    }

    void reduces(mpi::Op op) { set_reduction(call_, origin_.transfer, op); }

private:
    Origin& origin_;
    Call& call_;
    const Context& comm_;
};

/// What a rank gives and takes. A shape reads only the arguments that MPI reads on this rank.
template <class Out = Buffer, class In = Buffer>
struct Sides {
    Out out{};
    In in{};
};

template <CollectiveOp Op, Role As, bool AmongNeighbours = false>
struct Shape {
    static constexpr bool among_neighbours = AmongNeighbours;
    static constexpr CollectiveOp op = Op;
    static constexpr Role role = As;
};

struct Barrier : Shape<CollectiveOp::barrier, Role::barrier> {
    static Sides<> sides(Part&, auto...) { return {}; }
};

struct Bcast : Shape<CollectiveOp::bcast, Role::one_to_all> {
    static Sides<> sides(Part& part, const void* address, mpi::Count count, mpi::Datatype type, int root,
                         auto...) {
        const auto duty = part.rooted_at(root);
        if (duty.root) return {part.one(address, count, type), {}};
        return {{}, duty.leaf ? part.one(address, count, type) : Buffer{}};
    }
};

/// The two buffers of a gather or a scatter: a leaf's, then the root's, whose blocks are `layout`.
auto leaf_and_root(Part& part, int root, const void* address, mpi::Count count, mpi::Datatype type,
                   const void* root_address, auto... layout) {
    const auto duty = part.rooted_at(root);
    const bool in_place = duty.leaf && part.in_place(address);
    Sides<Buffer, decltype(part.each({}, nullptr, layout...))> both;
    if (duty.root) both.in = part.each(part.peers(in_place), root_address, layout...);
    if (duty.leaf && !in_place) both.out = part.one(address, count, type);
    if (duty.root && in_place) {
        both.out = part.own(address, layout...);
        both.out.moved = 0;
    }
    return both;
}

template <class Out, class In>
Sides<In, Out> reversed(const Sides<Out, In>& sides) {
    return {sides.in, sides.out};
}

struct Gather : Shape<CollectiveOp::gather, Role::all_to_one> {
    static auto sides(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                      mpi::Count in_count, mpi::Datatype in_type, int root, auto...) {
        return leaf_and_root(part, root, out, count, type, in, in_count, in_type);
    }
};

struct Gatherv : Shape<CollectiveOp::gatherv, Role::all_to_one> {
    static auto sides(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                      Numbers counts, Numbers offsets, mpi::Datatype in_type, int root, auto...) {
        return leaf_and_root(part, root, out, count, type, in, counts, offsets, in_type);
    }
};

struct Scatter : Shape<CollectiveOp::scatter, Role::one_to_all> {
    static auto sides(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                      mpi::Count in_count, mpi::Datatype in_type, int root, auto...) {
        return reversed(leaf_and_root(part, root, in, in_count, in_type, out, count, type));
    }
};

struct Scatterv : Shape<CollectiveOp::scatterv, Role::one_to_all> {
    static auto sides(Part& part, const void* out, Numbers counts, Numbers offsets, mpi::Datatype type,
                      const void* in, mpi::Count in_count, mpi::Datatype in_type, int root, auto...) {
        return reversed(leaf_and_root(part, root, in, in_count, in_type, out, counts, offsets, type));
    }
};

/// `layout` gives the blocks that it takes.
template <bool Neighbours>
auto gathered_by_all(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                     auto... layout) {
    const bool in_place = part.in_place(out);
    Sides<Buffer, decltype(part.each({}, in, layout...))> both;
    both.in = part.each(Neighbours ? part.sources() : part.peers(in_place), in, layout...);
    if (in_place) {
        if (!Neighbours && !part.is_inter()) both.out = part.own(out, layout...);
    } else if (!Neighbours || part.destinations().moved() > 0) {
        both.out = part.one(out, count, type);
    }
    return both;
}

template <bool Neighbours = false>
struct Allgather : Shape<CollectiveOp::allgather, Role::all_to_all, Neighbours> {
    static auto sides(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                      mpi::Count in_count, mpi::Datatype in_type, auto...) {
        return gathered_by_all<Neighbours>(part, out, count, type, in, in_count, in_type);
    }
};

template <bool Neighbours = false>
struct Allgatherv : Shape<CollectiveOp::allgatherv, Role::all_to_all, Neighbours> {
    static auto sides(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                      Numbers counts, Numbers offsets, mpi::Datatype in_type, auto...) {
        return gathered_by_all<Neighbours>(part, out, count, type, in, counts, offsets, in_type);
    }
};

template <bool Neighbours = false>
struct Alltoall : Shape<CollectiveOp::alltoall, Role::all_to_all, Neighbours> {
    static Sides<> sides(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void* in,
                         mpi::Count in_count, mpi::Datatype in_type, auto...) {
        const bool in_place = part.in_place(out);
        return {part.each(Neighbours ? part.destinations() : part.peers(), out, in_place ? in_count : count,
                          in_place ? in_type : type),
                part.each(Neighbours ? part.sources() : part.peers(), in, in_count, in_type)};
    }
};

/// Alltoallv and Alltoallw.
template <CollectiveOp Op, bool Neighbours = false>
struct AlltoallVarying : Shape<Op, Role::all_to_all, Neighbours> {
    static Sides<VaryingBuffer, VaryingBuffer> sides(Part& part, const void* out, Numbers counts,
                                                     Numbers offsets, auto types, const void* in,
                                                     Numbers in_counts, Numbers in_offsets, auto in_types,
                                                     auto...) {
        const auto taken =
            part.each(Neighbours ? part.sources() : part.peers(), in, in_counts, in_offsets, in_types);
        if (part.in_place(out)) return {taken.at(out), taken};
        return {part.each(Neighbours ? part.destinations() : part.peers(), out, counts, offsets, types),
                taken};
    }
};

struct Reduce : Shape<CollectiveOp::reduce, Role::all_to_one> {
    static Sides<> sides(Part& part, const void* out, const void* in, mpi::Count count, mpi::Datatype type,
                         mpi::Op reduction, int root, auto...) {
        const auto duty = part.rooted_at(root);
        part.reduces(reduction);
        return {duty.leaf ? part.one(out, count, type) : Buffer{},
                duty.root ? part.one(in, count, type) : Buffer{}};
    }
};

/// Allreduce, Scan and Exscan.
template <CollectiveOp Op>
struct ReduceToAll : Shape<Op, Op == CollectiveOp::allreduce ? Role::all_to_all : Role::other_collective> {
    static Sides<> sides(Part& part, const void* out, const void* in, mpi::Count count, mpi::Datatype type,
                         mpi::Op reduction, auto...) {
        const auto given = part.one(out, count, type);
        part.reduces(reduction);
        const bool takes = Op != CollectiveOp::exscan || part.rank() > 0;
        return {given, takes ? Buffer{in, given.count, given.layout} : Buffer{}};
    }
};

/// Reduce_scatter and Reduce_scatter_block.
template <CollectiveOp Op>
struct ReduceScatter : Shape<Op, Role::all_to_all> {
    static Sides<> sides(Part& part, const void* out, const void* in, mpi::Count count, mpi::Datatype type,
                         mpi::Op reduction, auto...) {
        part.reduces(reduction);
        return {part.each(part.members(), out, count, type), part.one(in, count, type)};
    }
    static Sides<VaryingBuffer> sides(Part& part, const void* out, const void* in, Numbers counts,
                                      mpi::Datatype type, mpi::Op reduction, auto...) {
        part.reduces(reduction);
        return {part.each(part.members(), out, counts, {}, type), part.own(in, counts, {}, type)};
    }
};

inline Origin collective_origin(const Call& call, CollectiveOp op) {
    Origin origin;
    origin.transfer.operation = Operation::collective;
    origin.transfer.collective = op;
    origin.transfer.context = id_of(call.context);
    return origin;
}

/// The persistent form is the one with an info argument.
template <class AnyShape>
struct Collective : InRole<AnyShape::role> {
    static constexpr Literal exempt = "t";

    template <class AnyCall>
    static Plan plan(AnyCall& call, auto... arguments) {
        auto origin = collective_origin(call, AnyShape::op);
        decltype(AnyShape::sides(std::declval<Part&>(), arguments...)) sides;
        if (call.context != nullptr) {
            Part part(call, origin);
            sides = AnyShape::sides(part, arguments...);
        }
        origin.transfer.sent = sides.out.bytes();
        origin.transfer.received = sides.in.bytes();
        if constexpr (AnyShape::among_neighbours) {
            return plan_with(call, origin, from(sides.out), into(sides.in),
                             Sources(call, call.template first<'c'>()));
        } else {
            return plan_with(call, origin, from(sides.out), into(sides.in));
        }
    }

    template <class AnyCall>
    static Plan plan_with(AnyCall& call, Origin& origin, const auto&... details) {
        if constexpr (AnyCall::has('i')) {
            // Making it is a collective call too, and its starts are not.
            count_collective(call.context, origin);
            origin.flags |= flag::persistent;
            start(call, origin, details...);
            origin.transfer.ordinal = 0;
            return plan_of<Term::starts>(call, origin, details...);
        } else {
            return plan_of < AnyCall::has('R') ? Term::request : Term::call > (call, origin, details...);
        }
    }

    template <class AnyCall>
    static int carry_out(AnyCall& call, Plan& plan) {
        if constexpr (!AnyCall::has('i')) count_collective(plan.context, plan.origin);
        if constexpr (AnyCall::has('R')) {
            return post(call, plan, call.thread.take_id());
        } else {
            begin_planned(call, plan);
            return call.forward();
        }
    }
};

struct ReduceLocal : Timed {
    static int run(auto& call, const void* in, const void* in_and_out, mpi::Count count, mpi::Datatype type,
                   mpi::Op) {
        const auto operand = buffer_of(call, in, count, type);
        inspect(call, {}, Term::call, from(operand), into(Buffer{in_and_out, operand.count, operand.layout}));
        Transfer transfer;
        set_reduction(call, transfer, call.template first<'o'>());
        call.put(event::LocalReduction{transfer.reduction, transfer.op_handle});
        return call.forward();
    }
};

}  // namespace mpitrace::intercept::calls
