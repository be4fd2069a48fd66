// Calls that make or free communicators, groups, and handles that have callbacks.
#pragma once

#include "intercept/calls/collectives.hpp"
#include "intercept/record/agreement.hpp"
#include "intercept/record/callbacks.hpp"
#include "intercept/record/epochs.hpp"
#include "intercept/record/mpi4py.hpp"
#include "trace/checksums.hpp"

namespace mpitrace::intercept::calls {

/// Records the start of a constructor or destructor that all ranks of the call's communicator take part in.
inline void begin_together(Call& call, CollectiveOp op, const Agreement& agreement = {}) {
    auto origin = collective_origin(call, op);
    begin(call, origin, agreement);
}

inline void open_context(Call& call, const Variable& made, Context* context, event::Access access = {},
                         std::uint32_t flags = 0) {
    create_context(call, made, context, flags);
    if (context != nullptr) call.put(event::Opened{context->id, access});
}

struct OnCommunicator : InRole<Role::other_collective> {};

/// What all ranks must give a constructor alike.
enum class Alike : std::uint8_t { nothing, group, grid, graph };

template <bool Duplicates, Alike What = Alike::nothing>
struct MakeCommunicator : OnCommunicator {
    static Agreement agreement_of([[maybe_unused]] Call& call, [[maybe_unused]] const auto& given) {
        using std::get;
        if constexpr (What == Alike::group) return Agreement::on_group(call, get<0>(given), get<1>(given));
        if constexpr (What == Alike::grid)
            return Agreement::on_grid(get<1>(given), get<2>(given), get<3>(given), get<4>(given));
        if constexpr (What == Alike::graph)
            return Agreement::on_graph(call, get<1>(given), get<2>(given), get<4>(given));
        return {};
    }

    static int run(auto& call, auto... arguments) {
        const auto key = next_child_key(call);
        begin_together(call, CollectiveOp::create_handle, agreement_of(call, std::tie(arguments...)));
        const int code = call.forward();
        if (code != mpi::success) return code;
        const auto made = call.output();
        const auto comm = made.template as<mpi::Comm>();
        open_context(call, made,
                     Duplicates ? define_like_parent(call, made.kind, key) : define_child(call, comm, key),
                     {}, mpi4py::is_private(comm, made.address) ? flag::internal : 0);
        return code;
    }
};

/// A constructor that makes a request too. Its communicator cannot be asked for its members yet, so only a
/// duplicate gets a definition.
template <bool Duplicates>
struct MakeCommunicatorLater : OnCommunicator {
    static int run(auto& call, auto...) {
        const auto key = next_child_key(call);
        auto origin = collective_origin(call, CollectiveOp::create_handle);
        count_collective(call.context, origin);
        const int code = make_request(call, origin);
        if (code != mpi::success) return code;
        const auto made = call.template first<'C'>();
        if (!Duplicates && made.is_null() && call.fortran() == nullptr) {
            promise_communicator(call, made, origin.id);
        } else {
            open_context(call, made, Duplicates ? define_like_parent(call, HandleKind::comm, key) : nullptr);
        }
        return code;
    }
};

/// A constructor that only the members call, or whose two groups have no communicator in common.
/// `Tag` is the index of the argument that tells such calls apart.
template <std::size_t Tag, bool HasParent = false>
struct MakeFromMembers : OnCommunicator {
    /// Only a leader's bridge communicator counts.
    static constexpr Literal exempt = "c";

    static std::uint64_t hash_of(int tag) { return static_cast<std::uint64_t>(tag); }
    static std::uint64_t hash_of(const char* tag) { return trace::hash_bytes(tag); }

    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code != mpi::success) return code;
        const auto made = call.output();
        auto* context =
            define_by_members(call, made.template as<mpi::Comm>(), HasParent ? call.context : nullptr,
                              hash_of(std::get<Tag>(call.arguments)));
        call.context = context;
        if (context != nullptr) begin_together(call, CollectiveOp::create_handle);
        open_context(call, made, context);
        return code;
    }
};

/// Makes a communicator that reaches outside the job. Only the root's info counts.
struct Connect : OnCommunicator {
    static constexpr Literal exempt = "i";

    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code == mpi::success) open_context(call, call.output(), nullptr);
        return code;
    }
};

/// Frees a communicator, a window or a file.
struct Close : OnCommunicator {
    static int run(auto& call, auto...) {
        Claim claim(call, call.output());
        if (claim.holder() != nullptr) call.context = claim.holder()->own_context();
        if (call.context != nullptr && call.context->epochs != nullptr) {
            call.context->epochs->check_freeing(call);
            end_loans(call, call.context->exposed);
        }
        if (call.output().kind == HandleKind::comm) mpi4py::forget_attribute();
        begin_together(call, CollectiveOp::destroy_handle);
        return claim.settle(call.forward());
    }
};

struct SetName : Timed {
    static int run(auto& call, auto, const char* name) {
        const int code = call.forward();
        if (code == mpi::success && call.context != nullptr) call.context->name.assign(name);
        return code;
    }
};

struct MakeKeyval : Timed {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        Origin origin;
        if (mpi4py::owns_keyval_at(call.output().address)) origin.flags = flag::internal;
        if (origin.flags == 0 && is_trampoline(std::get<1>(call.arguments))) origin.flags = flag::cleans_up;
        if (code == mpi::success) create(call, call.output(), origin);
        return code;
    }
};

struct SetAttribute : Timed {
    static int run(auto& call, mpi::Comm comm, int keyval, const void* value) {
        const int code = call.forward();
        mpi4py::note_attribute(call.values(), keyval, value);
        if (code == mpi::success && value_of(comm) == value_of(abi.comm_world))
            note_world_attribute(call, keyval);
        return code;
    }
};

struct GetAttribute : Query {
    static int run(auto& call, mpi::Comm, int keyval, auto...) {
        if (keyval == abi.tag_ub) call.recorder().note_tag_limit_asked();
        return call.forward();
    }
};

/// Hands out a handle that the application need not free.
struct Lends : Timed {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code != mpi::success) return code;
        auto& value = call.values().get(call.output().kind, call.output().value());
        value.revive();
        if (value.kind == HandleKind::datatype && !value.predefined) measure(call.rank(), value);
        return code;
    }
};

struct MakeGroup : Timed {
    template <class AnyCall>
    static int run(AnyCall& call, auto source, auto... rest) {
        const int code = call.forward();
        if (code != mpi::success || call.output().is_null()) return code;
        constexpr auto source_kind = static_cast<HandleKind>(kind_letters.find(AnyCall::signature[0]));
        Origin origin;
        origin.parent = id_of(call.values().find(source_kind, value_of(source)));
        if constexpr (AnyCall::signature[1] == 'g')
            origin.second_parent =
                id_of(call.values().find(HandleKind::group, value_of(std::get<0>(std::tie(rest...)))));
        origin.transfer.context = id_of(call.context);
        int size = 0;
        PMPI(Group_size)(call.output().template as<mpi::Group>(), &size);
        origin.members = static_cast<std::uint32_t>(size);
        create(call, call.output(), origin);
        return code;
    }
};

/// Makes a handle from the callbacks that come first among its arguments.
template <class Then, CallbackKind... Kinds>
struct WithCallbacks : Then {
    static int run(auto& call, auto...) {
        [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            (wrap(call.recorder(), std::get<Index>(call.arguments), Kinds), ...);
        }
        (std::make_index_sequence<sizeof...(Kinds)>());
        return Then::run(call);
    }
};

template <class Then>
using WithPolledCallbacks =
    WithCallbacks<Then, CallbackKind::grequest_query, CallbackKind::grequest_free,
                  CallbackKind::grequest_cancel, CallbackKind::grequest_poll, CallbackKind::grequest_wait>;

struct RegisterDatarep : Timed {
    static int run(auto& call, const char*, void*& read, void*& write, void*& extent, void*) {
        wrap(call.recorder(), read, CallbackKind::datarep);
        wrap(call.recorder(), write, CallbackKind::datarep);
        wrap(call.recorder(), extent, CallbackKind::datarep);
        return call.forward();
    }
};

}  // namespace mpitrace::intercept::calls
