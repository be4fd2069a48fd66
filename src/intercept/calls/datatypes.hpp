#pragma once

#include "intercept/calls/behaviour.hpp"

namespace mpitrace::intercept::calls {

struct Envelope {
    MPI_Count datatypes = 0;
    int combiner = MPI_COMBINER_NAMED;
};

inline Envelope envelope_of(MPI_Datatype type) {
    Envelope envelope;
#if MPI_VERSION >= 4 && !defined(OPEN_MPI)
    // The plain form refuses a datatype that was made with large counts.
    std::array<MPI_Count, 3> others{};
    PMPI(Type_get_envelope_c)
    (type, others.data(), &others[1], &others[2], &envelope.datatypes, &envelope.combiner);
#else
    std::array<int, 3> counts{};
    PMPI(Type_get_envelope)(type, counts.data(), &counts[1], &counts[2], &envelope.combiner);
    envelope.datatypes = counts[2];
#endif
    return envelope;
}

inline void create_datatype(Call& call, const Variable<MPI_Datatype>& made) {
    if (const auto* holder = create(call, made)) measure(call.rank(), *holder->held);
}

/// For a datatype that MPI hands back: it is the application's to free, unless it is predefined.
inline void create_if_derived(Call& call, const Variable<MPI_Datatype>& given) {
    if (*given.pointer == MPI_DATATYPE_NULL) return;
    const int combiner = envelope_of(*given.pointer).combiner;
    if (combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
        combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER) {
        call.values().get(HandleKind::datatype, given.value()).revive();
    } else {
        create_datatype(call, given);
    }
}

struct MakeDatatype : Timed<Family::datatype> {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code == MPI_SUCCESS) create_datatype(call, call.output());
        return code;
    }
};

struct Commit : Timed<Family::datatype> {
    static int run(auto& call, const MPI_Datatype* type) {
        if (type != nullptr) use(call, HandleKind::datatype, value_of(*type));
        return call.forward();
    }
    /// MPICH's mpi_f08 describes an array section by a datatype of its own, and passes that to the recorded
    /// call.
    static void after_unrecorded(const MPI_Datatype* type) {
        const auto* thread = Thread::current();
        if (thread == nullptr || thread->state.fortran == nullptr || thread->state.fortran->recorded) return;
        auto& value = thread->rank.values.get(HandleKind::datatype, value_of(*type));
        value.revive();
        measure(thread->rank, value);
    }
};

struct GetContents : Timed<Family::datatype> {
    static int run(auto& call, MPI_Datatype type, auto...) {
        const int code = call.forward();
        const auto count = code == MPI_SUCCESS ? envelope_of(type).datatypes : 0;
        for (MPI_Count index = 0; index < count; ++index) create_if_derived(call, call.output()[index]);
        return code;
    }
};

struct GetView : Timed<Family::io> {
    static int run(auto& call, auto...) {
        const int code = call.forward();
        if (code != MPI_SUCCESS) return code;
        create_if_derived(call, call.template first<'T'>());
        create_if_derived(call, call.output());
        return code;
    }
};

}  // namespace mpitrace::intercept::calls
