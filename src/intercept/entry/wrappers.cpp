#include "intercept/entry/wrappers.hpp"

#include "intercept/calls/completion.hpp"
#include "intercept/calls/datatypes.hpp"
#include "intercept/calls/files.hpp"
#include "intercept/calls/messages.hpp"
#include "intercept/calls/mpich_extensions.hpp"
#include "intercept/calls/process.hpp"
#include "intercept/calls/windows.hpp"
#include "intercept/checks/screen.hpp"
#include "intercept/checks/threads.hpp"

namespace mpitrace::intercept {
namespace {

// The descriptions use these names bare.
using namespace calls;
using enum CallbackKind;

template <class Behaviour>
constexpr Function describe(FunctionId id, const char* name, Family family, std::string_view meaning,
                            std::string_view roles) {
    std::uint64_t key = 0;
    for (const char letter : meaning) key = trace::mix(key, letter);
    return {{name, family, Behaviour::role}, id, meaning, key, Behaviour::folds, Behaviour::allowed, roles};
}

}  // namespace

constexpr std::array<Function, function_count> functions = {
#define MPITRACE_DESCRIBE(name, family, meaning, signature, ...) \
    describe<__VA_ARGS__>(FunctionId::name##_, #name, Family::family, meaning, signature),
#include "descriptions.inc"
#undef MPITRACE_DESCRIBE
};

namespace {

/// What programs call millions of times.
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

/// The way of a call. Functions with the same behaviour and arguments share it.
template <class Behaviour, Literal Signature, class Real, class Result, class... Arguments>
struct Way {
    /// A verdict can do without such a call.
    static constexpr bool only_asks =
        Behaviour::folds && Signature.view().find_first_of(pointer_letters) == std::string_view::npos;

    /// A null handle can be converted like any other.
    static constexpr bool is_conversion = std::is_base_of_v<Conversion, Behaviour>;
    /// What is in them can change from call to call.
    static constexpr bool has_arrays = Signature.view().find_first_of("%&") != std::string_view::npos;
    using Copy = Invocation<Call, Signature, Real, Arguments...>;

    static Real real(const Function& called) {
        return reinterpret_cast<Real>(real_functions[index_of(called.id)]);
    }

    static Result take(const Function& called, trace::Anchor anchor, Arguments... arguments) {
        auto* thread = Thread::about_to_call(called);
        if (thread == nullptr) [[unlikely]] {
            return pass_on(called, anchor, arguments...);
        }
        Invocation<CallScope, Signature, Real, Arguments...> call(*thread, called, anchor, arguments...);
        if constexpr (!is_conversion) checks::watch(call);
        const checks::Turn<!Behaviour::from_any_thread> turn(call);
        if constexpr (requires(Copy copy) { Behaviour::plan(copy, arguments...); }) {
            const auto key = has_arrays ? trace::ArgumentsKey() : call.cite_arguments();
            auto* const known = has_arrays ? nullptr : find_plan(*thread, key);
            return Behaviour::carry_out(call, likely(known != nullptr) ? *known : make_plan(call, key));
        } else {
            admit(call, called);
            return std::apply([&](auto&... current) { return Behaviour::run(call, current...); },
                              call.arguments);
        }
    }

    static void admit(auto& call, const Function& called) {
        call.template use_arguments<Behaviour::exempt>();
        if constexpr (!is_conversion) checks::screen(call, called);
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): see Call
    [[gnu::noinline]] static Plan& make_plan(Call original, trace::ArgumentsKey key) {
        Copy call(original);
        const auto& called = *call.thread.state.call.function;
        const auto reports = call.rank().misuses.count();
        admit(call, called);
        auto plan =
            std::apply([&](auto... given) { return Behaviour::plan(call, given...); }, call.arguments);
        // A function's own check can depend on more than the arguments.
        if (has_arrays || checks::own_check_of(called) != nullptr || call.rank().misuses.count() != reports)
            plan.holds_again = false;
        return keep_plan(call.thread, key, std::move(plan));
    }

    [[gnu::noinline]] static Result pass_on(const Function& called, trace::Anchor anchor,
                                            Arguments... arguments) {
        if constexpr (!only_asks) check_inner_call(called, anchor);
        const auto result = real(called)(arguments...);
        if constexpr (requires { &Behaviour::after_unrecorded; }) {
            if (result == mpi::success) Behaviour::after_unrecorded(arguments...);
        }
        return result;
    }
};

/// The same way, compiled in one piece with a frequent function. For all functions that would make the
/// library too large.
template <FunctionId Id, class AnyWay, class... Arguments>
[[gnu::flatten]] int flat_wrapper(Arguments... arguments) {
    return no_tail_call(AnyWay::take(
        functions[index_of(Id)], {__builtin_frame_address(0), __builtin_return_address(0)}, arguments...));
}

/// That of a test, which first tries the short way of spin.hpp.
template <FunctionId Id, class Behaviour, class AnyWay, class... Arguments>
struct TestWrapper {
    static constexpr const Function& called = functions[index_of(Id)];

    [[gnu::flatten]] static int run(Arguments... arguments) {
        const trace::Anchor anchor{__builtin_frame_address(0), __builtin_return_address(0)};
        if (auto* request = Behaviour::only_request(arguments...); likely(request != nullptr)) {
            auto* thread = Thread::spinning(called, anchor, request_at(request));
            if (thread != nullptr && begin_spinning_test(*thread))
                return Behaviour::template Spinning<Arguments...>::run(*thread, AnyWay::real(called), request,
                                                                       arguments...);
        }
        return no_tail_call(take(anchor, arguments...));
    }

    [[gnu::flatten, gnu::noinline]] static int take(trace::Anchor anchor, Arguments... arguments) {
        const int code = AnyWay::take(called, anchor, arguments...);
        if (auto* request = Behaviour::only_request(arguments...)) try_spin(called, anchor, request);
        return code;
    }
};

template <FunctionId Id, class AnyWay, class Result, class... Arguments>
[[gnu::noinline]] Result wrapper(Arguments... arguments) {
    return no_tail_call(AnyWay::take(
        functions[index_of(Id)], {__builtin_frame_address(0), __builtin_return_address(0)}, arguments...));
}

/// A Fortran binding converts each handle that it is given, so this has no frame.
template <FunctionId Id, class AnyWay, class Result, class... Arguments>
Result conversion_wrapper(Arguments... arguments) {
    if (Thread::is_inside_mpi()) return AnyWay::real(functions[index_of(Id)])(arguments...);
    return wrapper<Id, AnyWay, Result>(arguments...);
}

template <FunctionId Id, class Behaviour, Literal Signature, class Result, class... Arguments>
void* wrapper_like(Result (*real)(Arguments...)) {
    using Chosen = Way<Behaviour, Signature, decltype(real), Result, Arguments...>;
    constexpr auto name = functions[index_of(Id)].name;
    if constexpr (is_frequent(name) && name.starts_with("MPI_Test")) {
        return reinterpret_cast<void*>(&TestWrapper<Id, Behaviour, Chosen, Arguments...>::run);
    } else if constexpr (is_frequent(name)) {
        return reinterpret_cast<void*>(&flat_wrapper<Id, Chosen, Arguments...>);
    } else if constexpr (std::is_same_v<Behaviour, Conversion>) {
        return reinterpret_cast<void*>(&conversion_wrapper<Id, Chosen, Result, Arguments...>);
    } else {
        return reinterpret_cast<void*>(&wrapper<Id, Chosen, Result, Arguments...>);
    }
}

/// For MPI_Pcontrol, whose further arguments MPI ignores.
template <FunctionId Id, class Behaviour, Literal Signature>
void* wrapper_like(int (*real)(int, ...)) {
    return reinterpret_cast<void*>(
        &wrapper<Id, Way<Behaviour, Signature, decltype(real), int, int>, int, int>);
}

}  // namespace

void* wrapper_of(FunctionId id) {
    checks::choose_own_check(function(id));
    switch (id) {
#define MPITRACE_DESCRIBE(name, family, meaning, signature, ...) \
    case FunctionId::name##_:                                    \
        return wrapper_like<FunctionId::name##_, __VA_ARGS__, signature>(static_cast<mpi::name##_*>(nullptr));
#include "descriptions.inc"
#undef MPITRACE_DESCRIBE
        default: return nullptr;
    }
}

}  // namespace mpitrace::intercept
