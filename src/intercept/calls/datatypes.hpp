#pragma once

#include "intercept/calls/behaviour.hpp"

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

inline void create_datatype(Call& call, const Variable& made) {
    if (const auto* holder = create(call, made)) measure(call.rank(), *holder->held);
}

/// For a datatype that MPI hands back: it is the application's to free, unless it is predefined.
inline void create_if_derived(Call& call, const Variable& given) {
    if (given.is_null()) return;
    const auto& predefined = abi.predefined_combiners;
    if (std::count(predefined.begin(), predefined.end(), envelope_of(given.as<mpi::Datatype>()).combiner) >
        0) {
        call.values().get(HandleKind::datatype, given.value()).revive();
    } else {
        create_datatype(call, given);
    }
}

struct MakeDatatype : Timed {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code == mpi::success) create_datatype(call, call.output());
        return code;
    }
};

struct Commit : Timed {
    static int run(auto& call, const mpi::Stored<mpi::Datatype>* type) {
        if (type != nullptr) use(call, HandleKind::datatype, value_of(handle_at(type)));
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
