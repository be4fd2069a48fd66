// Joins each function of the target MPI to its description.
#include "intercept/calls/descriptions.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace mpitrace::intercept {
namespace {

template <Literal Name, Literal Signature>
struct Choice {
    using Described = typename calls::Description<Name>::Behaviour;
    static constexpr bool unknown = requires { Described::undescribed; }
    &&Signature.view().find_first_of(pointer_letters) != std::string_view::npos;
#ifdef MPITRACE_REQUIRE_DESCRIPTIONS
    static_assert(!unknown, "This function can make or release a handle: add it to descriptions.hpp");
#endif
    using Behaviour = std::conditional_t<unknown, calls::Unknown<Described::family>, Described>;
};

template <class Behaviour>
constexpr Function describe(FunctionId id, const char* name, std::string_view meaning) {
    return {{name, Behaviour::family, Behaviour::role},
            id,
            meaning,
            Behaviour::folds,
            calls::outlives_finalize(meaning)};
}

constexpr std::array<Function, function_count> functions = {
#define MPITRACE_FUNCTION(name, base, meaning, signature) \
    describe<Choice<base, signature>::Behaviour>(FunctionId::name##_, #name, meaning),
#include "functions.inc"
#undef MPITRACE_FUNCTION
};

/// What programs call millions of times. These wrappers are compiled as one piece, which would make the
/// library too large and too slow to build if it were done for all.
constexpr bool is_frequent(std::string_view name) {
    constexpr std::array frequent = {
        "MPI_Send",    "MPI_Recv",      "MPI_Isend",     "MPI_Irecv",      "MPI_Sendrecv",  "MPI_Wait",
        "MPI_Waitall", "MPI_Test",      "MPI_Testall",   "MPI_Testany",    "MPI_Iprobe",    "MPI_Allreduce",
        "MPI_Bcast",   "MPI_Comm_rank", "MPI_Comm_size", "MPI_Group_incl", "MPI_Group_free"};
    return std::find(frequent.begin(), frequent.end(), name) != frequent.end();
}

/// A wrapper's frame has to outlive the call that it gives its anchor to.
[[gnu::always_inline]] inline auto no_tail_call(auto result) {
    asm volatile("");
    return result;
}

template <FunctionId Id, class Behaviour, Literal Signature, class Real, class Result, class... Arguments>
struct Wrapper {
    static constexpr const Function& called = functions[index_of(Id)];

    static Result plain(Arguments... arguments) {
        return no_tail_call(
            any_call({__builtin_frame_address(0), __builtin_return_address(0)}, arguments...));
    }

    /// It has the whole path twice: once for the fast path, with all that this rules out compiled away.
    [[gnu::flatten]] static Result flat(Arguments... arguments) {
        auto* thread = Thread::on_fast_path(called);
        if (thread == nullptr) [[unlikely]] {
            return no_tail_call(
                flat_any_call({__builtin_frame_address(0), __builtin_return_address(0)}, arguments...));
        }
        return record(*thread, {__builtin_frame_address(0), __builtin_return_address(0)}, true, arguments...);
    }

    /// For tests, which have a third path: see spin.hpp.
    [[gnu::flatten]] static Result spinning(Arguments... arguments) {
        const trace::Anchor anchor{__builtin_frame_address(0), __builtin_return_address(0)};
        if (auto* request = Behaviour::only_request(arguments...); likely(request != nullptr)) {
            auto* thread = Thread::spinning(called, anchor, value_of(*request));
            if (thread != nullptr && thread->events.polls.begin_untimed(thread->spin.site))
                return Behaviour::template Spinning<Arguments...>::run(*thread, real(), request,
                                                                       arguments...);
        }
        return no_tail_call(flat_test(anchor, arguments...));
    }

private:
    static Real real() { return reinterpret_cast<Real>(real_functions[index_of(Id)]); }

    [[gnu::flatten, gnu::noinline]] static Result flat_test(trace::Anchor anchor, Arguments... arguments) {
        auto* thread = Thread::on_fast_path(called);
        if (thread == nullptr) [[unlikely]] {
            return flat_any_call(anchor, arguments...);
        }
        const int code = record(*thread, anchor, true, arguments...);
        if (auto* request = Behaviour::only_request(arguments...)) try_spin(*thread, anchor, request);
        return code;
    }

    static Result record(Thread& thread, trace::Anchor anchor, bool fast, Arguments... arguments) {
        Invocation<Signature, Real, Arguments...> call(thread, called, anchor, fast, arguments...);
        call.template use_arguments<Behaviour::exempt>();
        return std::apply([&](auto&... current) { return Behaviour::run(call, current...); }, call.arguments);
    }

    static Result any_call(trace::Anchor anchor, Arguments... arguments) {
        if (auto* thread = Thread::about_to_call(called)) return record(*thread, anchor, false, arguments...);
        const auto result = real()(arguments...);
        if constexpr (requires { &Behaviour::after_unrecorded; }) {
            if (result == MPI_SUCCESS) Behaviour::after_unrecorded(arguments...);
        }
        return result;
    }

    [[gnu::flatten, gnu::noinline]] static Result flat_any_call(trace::Anchor anchor,
                                                                Arguments... arguments) {
        return any_call(anchor, arguments...);
    }
};

template <FunctionId Id, class Behaviour, Literal Signature, class Result, class... Arguments>
void* wrapper_like(Result (*real)(Arguments...)) {
    using Chosen = Wrapper<Id, Behaviour, Signature, decltype(real), Result, Arguments...>;
    if constexpr (is_frequent(Chosen::called.name) && Chosen::called.name.starts_with("MPI_Test")) {
        return reinterpret_cast<void*>(&Chosen::spinning);
    } else if constexpr (is_frequent(Chosen::called.name)) {
        return reinterpret_cast<void*>(&Chosen::flat);
    } else {
        return reinterpret_cast<void*>(&Chosen::plain);
    }
}

/// For MPI_Pcontrol, whose further arguments MPI ignores.
template <FunctionId Id, class Behaviour, Literal Signature>
void* wrapper_like(int (*real)(int, ...)) {
    return reinterpret_cast<void*>(&Wrapper<Id, Behaviour, Signature, decltype(real), int, int>::plain);
}

}  // namespace

const Function& function(FunctionId id) { return functions[index_of(id)]; }

void* wrapper_of(FunctionId id) {
    switch (id) {
#define MPITRACE_FUNCTION(name, base, meaning, signature)                                        \
    case FunctionId::name##_:                                                                    \
        return wrapper_like<FunctionId::name##_, Choice<base, signature>::Behaviour, signature>( \
            decltype(&(name)){});
#include "functions.inc"
#undef MPITRACE_FUNCTION
        default: return nullptr;
    }
}

}  // namespace mpitrace::intercept
