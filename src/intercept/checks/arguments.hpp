// Arguments that the standard forbids. docs/rules.md lists them, under invalid-argument.
#pragma once

#include "intercept/rank/blame.hpp"
#include "intercept/record/call.hpp"

namespace mpitrace::intercept::checks {

/// A call as it is about to be forwarded. Nothing that examines it may ask MPI what could raise an error.
class Arguments {
public:
    explicit Arguments(const Call& call)
        : caller(call.caller()),
          context(call.context),
          function(*call.thread.state.call.function),
          roles(function.roles),
          words(call.thread.state.call.given) {}

    [[nodiscard]] std::int64_t number(std::size_t index) const {
        return static_cast<std::int64_t>(words[index]);
    }
    [[nodiscard]] const void* pointer(std::size_t index) const {
        return reinterpret_cast<const void*>(words[index]);
    }
    /// Of a count, which is wider in a large-count form.
    [[nodiscard]] std::size_t count_size() const {
        return function.name.ends_with("_c") ? sizeof(mpi::Count) : sizeof(int);
    }
    /// An element of an array of counts.
    [[nodiscard]] std::int64_t count_at(std::size_t index, std::size_t element = 0) const;
    /// An array of so many ints. It is empty if the length is negative, or if it is null, which is reported.
    [[nodiscard]] std::span<const int> ints(std::size_t index, std::int64_t length) const;
    /// Null if the handle was never seen.
    [[nodiscard]] Value* value(std::size_t index) const;
    /// Null unless the program has made the handle.
    [[nodiscard]] const Holder* holder(std::size_t index) const;
    /// Of a count and the datatype after it; 0 if that is not known.
    [[nodiscard]] std::uint64_t bytes(std::size_t count) const;
    [[nodiscard]] bool has(char role) const { return roles.find(role) != roles.npos; }
    [[nodiscard]] bool is(std::initializer_list<std::string_view> meanings) const;
    [[nodiscard]] bool mentions(std::string_view part) const {
        return function.meaning.find(part) != roles.npos;
    }

    /// Reports the argument at `index`. `wrong` follows its name.
    [[gnu::cold]] void reject(std::size_t index, std::string_view name, Phrases wrong,
                              std::string_view fix) const;

    Caller caller;
    const Context* context;
    const Function& function;
    std::string_view roles;
    std::span<const Word> words;
};

/// "the communicator"
std::string_view noun_of(HandleKind kind);

/// Reports the arguments that are invalid by their roles, and by the function's own check.
void examine(Call call);
/// The same for the variables that a Fortran binding was given.
[[gnu::cold]] void examine_fortran(Call call);
/// For each call under full checks. See Lendings::review.
void review_loans(Thread& thread, const Site& site);
/// Notes where an array of requests and its statuses lie. `addresses` are the arguments as the program gave
/// them.
void place_requests(const Arguments& call, std::span<const Word> addresses, std::size_t request_size);

}  // namespace mpitrace::intercept::checks
