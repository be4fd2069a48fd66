// Collectives. A shape works out the bytes from the arguments; the blocking, non-blocking and persistent
// forms of a collective share it.
#pragma once

#include "intercept/calls/behaviour.hpp"

namespace mpitrace::intercept::calls {

using trace::CollectiveOp;
using trace::Role;

/// This rank's part in a collective. It reads only the arguments that MPI reads on this rank.
class Part {
public:
    Part(Call& call, Transfer& transfer) : transfer_(transfer), call_(call), comm_(*call.context) {}

    [[nodiscard]] bool is_inter() const { return comm_.remote_members > 0; }
    [[nodiscard]] std::uint32_t rank() const { return comm_.rank; }

    /// The ranks that a buffer has a block for.
    struct Blocks {
        std::uint32_t count;
        std::uint64_t absent = 0;             ///< A bit for each of the first 64 that is not moved.
        std::uint32_t in_place = UINT32_MAX;  ///< Another that is not moved.
        [[nodiscard]] bool moves(std::uint32_t index) const {
            return index != in_place && (index >= 64 || (absent >> index & 1U) == 0);
        }
        [[nodiscard]] std::uint32_t moved() const {
            return count - static_cast<std::uint32_t>(std::popcount(absent)) - (in_place < count ? 1 : 0);
        }
    };
    [[nodiscard]] Blocks peers(bool but_self = false) const {
        return {comm_.peers(), 0, but_self ? comm_.rank : UINT32_MAX};
    }
    [[nodiscard]] Blocks members() const { return {comm_.members}; }
    [[nodiscard]] Blocks sources() const { return {comm_.sources, comm_.absent_neighbours}; }
    [[nodiscard]] Blocks destinations() {
        const Blocks blocks{comm_.destinations, comm_.absent_neighbours};
        transfer_.neighbours = blocks.moved();
        return blocks;
    }

    std::uint64_t size(mpi::Count count, mpi::Datatype type) { return bytes(call_, count, type); }
    /// A count and a datatype are each one for all blocks, or an array.
    template <class Counts, class Types>
    std::uint64_t size(Blocks blocks, Counts counts, Types types) {
        if constexpr (!std::is_pointer_v<Counts>) {
            return blocks.moved() * size(counts, types);
        } else {
            constexpr bool one_type = std::is_same_v<Types, mpi::Datatype>;
            if (counts == nullptr) return 0;
            std::uint64_t sum = 0;
            for (std::uint32_t index = 0; index < blocks.count; ++index) {
                if (!blocks.moves(index) || counts[index] <= 0) continue;
                if constexpr (one_type) {
                    sum += static_cast<std::uint64_t>(counts[index]);
                } else if (types != nullptr) {
                    sum += size(counts[index], handle_at(types, index));
                }
            }
            if constexpr (one_type) return size(static_cast<mpi::Count>(sum), types);
            return sum;
        }
    }

    struct Duty {
        bool root;
        bool leaf;  ///< It has a block of its own to give or take.
    };
    Duty rooted_at(int root) {
        if (!is_inter()) {
            transfer_.root = root;
            return {root == static_cast<int>(comm_.rank), true};
        }
        transfer_.root = root == abi.root        ? trace::root_is_self
                         : root == abi.proc_null ? trace::root_in_this_group
                                                 : root;
        return {root == abi.root, root >= 0};
    }

    void sends(std::uint64_t size) { transfer_.sent = size; }
    void receives(std::uint64_t size) { transfer_.received = size; }
    void reduces(mpi::Op op) { set_reduction(call_, transfer_, op); }

private:
    Transfer& transfer_;
    Call& call_;
    const Context& comm_;
};

template <CollectiveOp Op, Role As>
struct Shape {
    static constexpr CollectiveOp op = Op;
    static constexpr Role role = As;
};

struct Barrier : Shape<CollectiveOp::barrier, Role::barrier> {
    static void measure(Part&, auto...) {}
};

struct Bcast : Shape<CollectiveOp::bcast, Role::one_to_all> {
    static void measure(Part& part, const void*, mpi::Count count, mpi::Datatype type, int root, auto...) {
        const auto duty = part.rooted_at(root);
        if (duty.root) part.sends(part.size(count, type));
        if (duty.leaf && !duty.root) part.receives(part.size(count, type));
    }
};

struct Gather : Shape<CollectiveOp::gather, Role::all_to_one> {
    static void measure(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void*,
                        auto counts, mpi::Datatype in_type, int root, auto...) {
        const auto duty = part.rooted_at(root);
        if (duty.leaf && !is_in_place(out)) part.sends(part.size(count, type));
        if (duty.root) part.receives(part.size(part.peers(duty.leaf && is_in_place(out)), counts, in_type));
    }
};

struct Gatherv : Shape<CollectiveOp::gatherv, Role::all_to_one> {
    static void measure(Part& part, auto out, auto count, auto type, auto in, auto counts, auto /*offsets*/,
                        auto... rest) {
        Gather::measure(part, out, count, type, in, counts, rest...);
    }
};

struct Scatter : Shape<CollectiveOp::scatter, Role::one_to_all> {
    static void measure(Part& part, const void*, auto counts, mpi::Datatype type, const void* in,
                        mpi::Count count, mpi::Datatype in_type, int root, auto...) {
        const auto duty = part.rooted_at(root);
        if (duty.root) part.sends(part.size(part.peers(duty.leaf && is_in_place(in)), counts, type));
        if (duty.leaf && !is_in_place(in)) part.receives(part.size(count, in_type));
    }
};

struct Scatterv : Shape<CollectiveOp::scatterv, Role::one_to_all> {
    static void measure(Part& part, auto out, auto counts, auto /*offsets*/, auto... rest) {
        Scatter::measure(part, out, counts, rest...);
    }
};

template <bool Neighbours = false>
struct Allgather : Shape<CollectiveOp::allgather, Role::all_to_all> {
    static void measure(Part& part, const void* out, mpi::Count count, mpi::Datatype type, const void*,
                        auto counts, mpi::Datatype in_type, auto...) {
        const bool in_place = is_in_place(out);
        part.receives(part.size(Neighbours ? part.sources() : part.peers(in_place), counts, in_type));
        if (in_place) {
            part.sends(own_block(part, counts, in_type));
        } else if (!Neighbours || part.destinations().moved() > 0) {
            part.sends(part.size(count, type));
        }
    }
    static std::uint64_t own_block(Part& part, mpi::Count count, mpi::Datatype type) {
        return part.size(count, type);
    }
    static std::uint64_t own_block(Part& part, const auto* counts, mpi::Datatype type) {
        return counts != nullptr && !Neighbours && !part.is_inter() ? part.size(counts[part.rank()], type)
                                                                    : 0;
    }
};

template <bool Neighbours = false>
struct Allgatherv : Shape<CollectiveOp::allgatherv, Role::all_to_all> {
    static void measure(Part& part, auto out, auto count, auto type, auto in, auto counts, auto /*offsets*/,
                        auto... rest) {
        Allgather<Neighbours>::measure(part, out, count, type, in, counts, rest...);
    }
};

template <bool Neighbours = false>
struct Alltoall : Shape<CollectiveOp::alltoall, Role::all_to_all> {
    static void measure(Part& part, const void* out, auto counts, auto types, const void*, auto in_counts,
                        auto in_types, auto...) {
        const auto taken = part.size(Neighbours ? part.sources() : part.peers(), in_counts, in_types);
        part.receives(taken);
        part.sends(is_in_place(out)
                       ? taken
                       : part.size(Neighbours ? part.destinations() : part.peers(), counts, types));
    }
};

/// Alltoallv and Alltoallw.
template <CollectiveOp Op, bool Neighbours = false>
struct AlltoallVarying : Shape<Op, Role::all_to_all> {
    static void measure(Part& part, auto out, auto counts, auto /*offsets*/, auto types, auto in,
                        auto in_counts, auto /*in_offsets*/, auto in_types, auto...) {
        Alltoall<Neighbours>::measure(part, out, counts, types, in, in_counts, in_types);
    }
};

struct Reduce : Shape<CollectiveOp::reduce, Role::all_to_one> {
    static void measure(Part& part, const void*, const void*, mpi::Count count, mpi::Datatype type,
                        mpi::Op reduction, int root, auto...) {
        const auto duty = part.rooted_at(root);
        part.reduces(reduction);
        if (duty.leaf) part.sends(part.size(count, type));
        if (duty.root) part.receives(part.size(count, type));
    }
};

/// Allreduce, Scan and Exscan.
template <CollectiveOp Op>
struct ReduceToAll : Shape<Op, Op == CollectiveOp::allreduce ? Role::all_to_all : Role::other_collective> {
    static void measure(Part& part, const void*, const void*, mpi::Count count, mpi::Datatype type,
                        mpi::Op reduction, auto...) {
        const auto size = part.size(count, type);
        part.reduces(reduction);
        part.sends(size);
        if (Op != CollectiveOp::exscan || part.rank() > 0) part.receives(size);
    }
};

/// Reduce_scatter and Reduce_scatter_block.
template <CollectiveOp Op>
struct ReduceScatter : Shape<Op, Role::all_to_all> {
    template <class Counts>
    static void measure(Part& part, const void*, const void*, Counts counts, mpi::Datatype type,
                        mpi::Op reduction, auto...) {
        part.reduces(reduction);
        part.sends(part.size(part.members(), counts, type));
        if constexpr (std::is_pointer_v<Counts>) {
            if (counts != nullptr) part.receives(part.size(counts[part.rank()], type));
        } else {
            part.receives(part.size(counts, type));
        }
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
    static int run(AnyCall& call, auto... arguments) {
        auto origin = collective_origin(call, AnyShape::op);
        if (call.context != nullptr) {
            Part part(call, origin.transfer);
            AnyShape::measure(part, arguments...);
        }
        if constexpr (!AnyCall::has('R')) {
            begin(call, origin.transfer);
            return call.forward();
        } else {
            if (AnyCall::has('i')) origin.flags = flag::persistent;
            count_collective(call, origin.transfer);
            if (AnyCall::has('i')) origin.transfer.ordinal = 0;
            return make_request(call, origin);
        }
    }
};

struct ReduceLocal : Timed {
    static int run(auto& call, auto...) {
        Transfer transfer;
        set_reduction(call, transfer, call.template first<'o'>());
        call.put(event::LocalReduction{transfer.reduction, transfer.op_handle});
        return call.forward();
    }
};

}  // namespace mpitrace::intercept::calls
