#pragma once

#include <tuple>

#include "intercept/record/lifecycle.hpp"

namespace mpitrace::intercept {

/// A string that can be a template argument.
template <std::size_t Size>
struct Literal {
    std::array<char, Size> letters{};
    constexpr Literal(const char (&text)[Size]) { std::copy_n(text, Size, letters.begin()); }  // NOLINT
    [[nodiscard]] constexpr std::string_view view() const { return {letters.data(), Size - 1}; }
};

/// In a signature, the letter of each HandleKind. A capital is a pointer to such a handle.
inline constexpr std::string_view kind_letters = "rgoctiwfmsek";
inline constexpr std::string_view pointer_letters = "RGOCTIWFMSEK";

inline Word word_of(const void* pointer) { return reinterpret_cast<Word>(pointer); }
inline Word word_of(std::int64_t number) { return static_cast<Word>(number); }
template <HandleKind Kind>
Word word_of(mpi::Handle<Kind> handle) {
    return value_of(handle);
}

/// A call together with its arguments. Behaviours can replace an argument before they forward.
template <Literal Signature, class Real, class... Arguments>
class Invocation : public CallScope {
public:
    static constexpr std::string_view signature = Signature.view();

    Invocation(Thread& caller, const Function& function, trace::Anchor anchor, Arguments... given)
        : CallScope(caller, function, anchor), arguments(given...), id_(function.id) {
        static_assert(sizeof...(given) <= most_arguments);
        auto& open = caller.state.call;
        open.function = &function;
        [[maybe_unused]] std::size_t index = 0;
        ((open.given[index++] = word_of(given)), ...);
    }

    /// Calls MPI, and returns its error code.
    int forward() {
        return forward([](int code) { return code; });
    }
    /// `amend` turns MPI's error code into the call's.
    int forward(auto amend) {
        const int code = amend(std::apply(real(), arguments));
        returned(code);
        return code;
    }
    /// For the few functions that return something else.
    auto forward_for_result() {
        const auto result = std::apply(real(), arguments);
        returned(mpi::success);
        return result;
    }

    /// The argument at `Index`, which points to a handle.
    template <std::size_t Index>
    [[nodiscard]] Variable variable() const {
        const void* pointer = std::get<Index>(arguments);
        constexpr auto kind = static_cast<HandleKind>(pointer_letters.find(signature[Index]));
        if (const auto* binding = fortran(); unlikely(binding != nullptr))
            return {kind, pointer, binding->arguments[Index], sizeof(int)};
        return {kind, pointer, reinterpret_cast<Word>(pointer), size_of(kind)};
    }
    /// The first argument that `Letter` stands for.
    template <char Letter>
    [[nodiscard]] auto first() const {
        if constexpr (Letter < 'a') {
            return variable<signature.find(Letter)>();
        } else {
            return std::get<signature.find(Letter)>(arguments);
        }
    }
    /// The last argument that points to a handle.
    [[nodiscard]] Variable output() const { return variable<signature.find_last_of(pointer_letters)>(); }
    static constexpr bool has(char letter) { return signature.find(letter) != std::string_view::npos; }

    /// Notes the use of each handle among the arguments, but for the kinds in `Exempt`.
    template <Literal Exempt>
    void use_arguments() {
        [&]<std::size_t... Index>(std::index_sequence<Index...>) { (use_argument<Index, Exempt>(), ...); }
        (std::index_sequence_for<Arguments...>());
    }

    std::tuple<Arguments...> arguments;

private:
    template <std::size_t Index, Literal Exempt>
    void use_argument() {
        constexpr auto kind = kind_letters.find(signature[Index]);
        constexpr bool gives_context = Index == signature.find_first_of("cwf");
        constexpr bool exempt = Exempt.view().find(signature[Index]) != std::string_view::npos;
        if constexpr (kind != std::string_view::npos && (gives_context || !exempt)) {
            const auto* value =
                use(*this, static_cast<HandleKind>(kind), value_of(std::get<Index>(arguments)));
            if (gives_context && value != nullptr) context = value->context.load(std::memory_order_acquire);
        }
    }

    [[nodiscard]] Real real() const { return reinterpret_cast<Real>(real_functions[index_of(id_)]); }

    FunctionId id_;
};

}  // namespace mpitrace::intercept
