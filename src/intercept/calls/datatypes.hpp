#pragma once

#include "intercept/calls/behaviour.hpp"
#include "intercept/record/shapes.hpp"

namespace mpitrace::intercept::calls {

struct Envelope {
    mpi::Count datatypes = 0;
    int combiner = 0;
};

inline Envelope envelope_of(mpi::Datatype type) {
    Envelope envelope;
    // The plain form refuses a datatype that was made with large counts.
    if (PMPI(Type_get_envelope_c) != nullptr) {
        std::array<mpi::Count, 3> others{};
        PMPI(Type_get_envelope_c)
        (type, others.data(), &others[1], &others[2], &envelope.datatypes, &envelope.combiner);
    } else {
        std::array<int, 3> counts{};
        PMPI(Type_get_envelope)(type, counts.data(), &counts[1], &counts[2], &envelope.combiner);
        envelope.datatypes = counts[2];
    }
    return envelope;
}

/// For a datatype that MPI hands back: it is the application's to free, unless it is predefined.
inline void create_if_derived(Call& call, const Variable& given) {
    if (given.is_null()) return;
    const auto& predefined = abi.predefined_combiners;
    auto& value = call.values().get(HandleKind::datatype, given.value());
    // MPICH hands back the original.
    const bool is_known = value.predefined || value.latest() != nullptr;
    if (std::count(predefined.begin(), predefined.end(), envelope_of(given.as<mpi::Datatype>()).combiner) >
        0) {
        value.revive();
    } else {
        create(call, given);
    }
    if (is_known) return;
    value.unready = false;  // It may or may not be committed.
    measure(call.rank(), value);
}

inline const Layout& layout_of(Call& call, mpi::Datatype type) {
    return layout_of(call.rank(), call.values().find(HandleKind::datatype, value_of(type)));
}

using shape::In;

// Each of these gives the typemap of a new datatype.

/// MPI_Type_dup and MPI_Type_create_resized.
struct Same {
    static shape::Map map(const Layout& old, auto...) { return old.typemap; }
};
struct Contiguous {
    static shape::Map map(const Layout& old, mpi::Count count, auto...) {
        return shape::vector(old, In::extents, 1, count, 0);
    }
};
template <In Unit>
struct Vector {
    static shape::Map map(const Layout& old, mpi::Count blocks, mpi::Count length, mpi::Count stride,
                          auto...) {
        return shape::vector(old, Unit, blocks, length, stride);
    }
};
template <In Unit>
struct Indexed {
    static shape::Map map(const Layout& old, mpi::Count blocks, Numbers lengths, Numbers offsets, auto...) {
        return shape::indexed(old, Unit, blocks, lengths, 0, offsets);
    }
    static shape::Map map(const Layout& old, mpi::Count blocks, mpi::Count length, Numbers offsets, auto...) {
        return shape::indexed(old, Unit, blocks, {}, length, offsets);
    }
};
struct Subarray {
    static shape::Map map(const Layout& old, int dimensions, Numbers sizes, Numbers lengths, Numbers starts,
                          int order, auto...) {
        return shape::subarray(old, dimensions, sizes, lengths, starts, order);
    }
};
/// It serves as a file's view, and seldom as a buffer's type.
struct Distributed {
    static shape::Map map(const Layout&, auto...) { return nullptr; }
};

/// Makes a datatype of copies of another.
template <class Places>
struct MakeDatatype : Timed {
    static int run(auto& call, auto... arguments) {
        const int code = call.forward();
        const auto* made = code == mpi::success ? create(call, call.output()) : nullptr;
        if (made == nullptr) return code;
        auto* old = call.values().find(HandleKind::datatype, value_of(call.template first<'t'>()));
        // Only a duplicate, which takes no other argument, is committed with its original.
        made->held->unready = sizeof...(arguments) > 2 || (old != nullptr && old->unready);
        const auto& layout = layout_of(call.rank(), old);
        measure_copies(call.rank(), *made->held, layout, Places::map(layout, arguments...));
        return code;
    }
};

struct MakeStruct : Timed {
    static int run(auto& call, mpi::Count members, Numbers counts, Numbers offsets,
                   const mpi::Stored<mpi::Datatype>* types, auto...) {
        const int code = call.forward();
        const auto* made = code == mpi::success ? create(call, call.output()) : nullptr;
        if (made == nullptr) return code;
        made->held->unready = true;
        trace::Pattern pattern;
        Typemap typemap(true);
        for (std::size_t member = 0; member < static_cast<std::size_t>(members); ++member) {
            const auto& layout = layout_of(call, handle_at(types, member));
            add_member(pattern, layout, counts[member]);
            typemap.add(layout.block(static_cast<std::uint64_t>(offsets[member]),
                                     static_cast<std::uint64_t>(counts[member])));
        }
        measure_struct(call.rank(), *made->held, std::move(pattern), std::move(typemap).share());
        return code;
    }
};

struct Commit : Timed {
    static int run(auto& call, const mpi::Stored<mpi::Datatype>* type) {
        auto* value = type != nullptr ? use(call, HandleKind::datatype, value_of(handle_at(type))) : nullptr;
        if (value != nullptr && !value->predefined) value->unready = false;
        return call.forward();
    }
    /// MPICH's mpi_f08 describes an array section by a datatype of its own, and passes that to the recorded
    /// call.
    static void after_unrecorded(const mpi::Stored<mpi::Datatype>* type) {
        const auto* thread = Thread::current();
        if (thread == nullptr || thread->state.fortran == nullptr || thread->state.fortran->recorded) return;
        auto& value = thread->rank.values.get(HandleKind::datatype, value_of(handle_at(type)));
        value.revive();
        measure(thread->rank, value);
    }
};

/// Packing and unpacking. The data is the buffer before the datatype.
struct Packs : Timed {
    static constexpr Literal exempt = "t";

    template <class AnyCall>
    static int run(AnyCall& call, auto...) {
        constexpr auto type = AnyCall::signature.find('t');
        const auto data = buffer_of(call, std::get<type - 2>(call.arguments),
                                    std::get<type - 1>(call.arguments), std::get<type>(call.arguments));
        constexpr bool packs = AnyCall::signature[type - 2] == '[';
        inspect(call, {}, Term::call, Placed < packs ? &event::Arguments::send : &event::Arguments::receive,
                Buffer > {data});
        return call.forward();
    }
};

struct GetContents : Timed {
    static int run(auto& call, mpi::Datatype type, auto...) {
        const int code = call.forward();
        const auto count = code == mpi::success ? envelope_of(type).datatypes : 0;
        for (std::size_t index = 0; index < static_cast<std::size_t>(count); ++index)
            create_if_derived(call, call.output()[index]);
        return code;
    }
};

struct GetView : Timed {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code != mpi::success) return code;
        create_if_derived(call, call.template first<'T'>());
        create_if_derived(call, call.output());
        return code;
    }
};

}  // namespace mpitrace::intercept::calls
