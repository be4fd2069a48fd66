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

template <class Argument>
Argument from_word(Word word) {
    if constexpr (std::is_pointer_v<Argument>) {
        return reinterpret_cast<Argument>(word);
    } else if constexpr (std::is_integral_v<Argument>) {
        return static_cast<Argument>(word);
    } else {
        return handle_of<Argument>(word);
    }
}

/// A call together with its arguments. Behaviours can replace an argument before they forward. `Scope` is
/// CallScope, or Call for a copy.
template <class Scope, Literal Signature, class Real, class... Arguments>
class Invocation : public Scope {
public:
    static constexpr std::string_view signature = Signature.view();

    Invocation(Thread& caller, const Function& function, trace::Anchor anchor, Arguments... given)
        : Scope(caller, function, anchor), arguments(given...), id_(function.id) {
        static_assert(sizeof...(given) <= most_arguments);
        auto& open = caller.state.call;
        open.function = &function;
        [[maybe_unused]] std::size_t index = 0;
        ((open.given[index++] = word_of(given)), ...);
    }
    /// A copy, whose arguments are those that the thread has noted.
    explicit Invocation(const Call& call) : Invocation(call, std::index_sequence_for<Arguments...>()) {}

    /// Calls MPI, and returns its error code.
    int forward() {
        return forward([](int code) { return code; });
    }
    /// `amend` turns MPI's error code into the call's.
    int forward(auto amend) {
        const int code = amend(std::apply(real(), arguments));
        this->returned(code);
        return code;
    }
    /// For the few functions that return something else.
    auto forward_for_result() {
        const auto result = std::apply(real(), arguments);
        this->returned(mpi::success);
        return result;
    }

    /// The argument at `Index`, which points to a handle.
    template <std::size_t Index>
    [[nodiscard]] Variable variable() const {
        const void* pointer = std::get<Index>(arguments);
        constexpr auto kind = static_cast<HandleKind>(pointer_letters.find(signature[Index]));
        if (const auto* binding = this->fortran(); unlikely(binding != nullptr))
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

    /// Stands for the site, the arguments and what their handles mean. It also notes the use of those that
    /// are live.
    trace::ArgumentsKey cite_arguments() {
        trace::ArgumentsKey key;
        key.add(this->site.id, this->on_timeline() ? this->thread.events.generation() : 0);
        [&]<std::size_t... Index>(std::index_sequence<Index...>) { (cite_argument<Index>(key), ...); }
        (std::index_sequence_for<Arguments...>());
        return key;
    }

    std::tuple<Arguments...> arguments;

private:
    template <std::size_t... Index>
    Invocation(const Call& call, std::index_sequence<Index...> /*all*/)
        : Scope(call),
          arguments(from_word<Arguments>(call.thread.state.call.given[Index])...),
          id_(call.thread.state.call.function->id) {}

    template <std::size_t Index>
    void cite_argument(trace::ArgumentsKey& key) {
        constexpr char role = signature[Index];
        const auto word = word_of(std::get<Index>(arguments));
        if constexpr (constexpr auto kind = kind_letters.find(role); kind != std::string_view::npos) {
            key.add(word);
            const auto* value = this->thread.find(static_cast<HandleKind>(kind), word);
            if (auto* holder = likely(value != nullptr) ? value->latest() : nullptr) {
                holder->note(Step::used, this->site);
                key.add(trace::peek(holder->id));
            }
        } else if constexpr (role == '$' || pointer_letters.find(role) != std::string_view::npos) {
            // Where a result goes means nothing, so long as it is somewhere.
            if (unlikely(word == 0)) key.add(role);
        } else {
            key.add(word);
        }
    }

    template <std::size_t Index, Literal Exempt>
    void use_argument() {
        constexpr auto kind = kind_letters.find(signature[Index]);
        constexpr bool gives_context = Index == signature.find_first_of("cwf");
        constexpr bool exempt = Exempt.view().find(signature[Index]) != std::string_view::npos;
        if constexpr (kind != std::string_view::npos && (gives_context || !exempt)) {
            const auto* value =
                use(*this, static_cast<HandleKind>(kind), value_of(std::get<Index>(arguments)));
            if (gives_context && value != nullptr)
                this->context = value->context.load(std::memory_order_acquire);
        }
    }

    [[nodiscard]] Real real() const { return reinterpret_cast<Real>(real_functions[index_of(id_)]); }

    FunctionId id_;
};

}  // namespace mpitrace::intercept
