// Arguments that the standard forbids. docs/rules.md lists them, under invalid-argument.
#pragma once

#include <span>
#include <string>

#include "intercept/abi/mpi.hpp"
#include "intercept/rank/thread.hpp"

namespace mpitrace::intercept::checks {

/// No MPI_TAG_UB is lower.
inline constexpr std::uint32_t least_tag_limit = 32767;

/// A call as it is about to be forwarded.
struct Arguments {
    Thread& thread;
    const Site& site;
    const Context* context;
    const Function& function;
    std::string_view roles;  ///< A letter for each argument: see generate.py.
    std::span<const Word> words;

    [[nodiscard]] std::int64_t number(std::size_t index) const {
        return static_cast<std::int64_t>(words[index]);
    }
    [[nodiscard]] const void* pointer(std::size_t index) const {
        return reinterpret_cast<const void*>(words[index]);
    }
    /// An element of an array of counts, which are wider in a large-count form.
    [[nodiscard]] std::int64_t count_at(std::size_t index, std::size_t element) const;
    [[nodiscard]] bool has(char role) const { return roles.find(role) != roles.npos; }
    [[nodiscard]] bool is(std::initializer_list<std::string_view> meanings) const;

    /// Reports the argument at `index`. In `wrong`, which follows the argument's name, each {} is one of
    /// `numbers`.
    [[gnu::cold]] void reject(std::size_t index, std::string_view name, std::string_view wrong,
                              std::string_view fix, std::initializer_list<std::int64_t> numbers = {}) const;
};

/// "the communicator"
std::string_view noun_of(HandleKind kind);

/// Reports those that are invalid. It asks MPI nothing that could raise an error.
void examine(const Arguments& call);

/// The conditions of single functions, which no role stands for.
void examine_own(const Arguments& call);
constexpr bool has_own_checks(std::string_view meaning) {
    constexpr std::array<std::string_view, 11> meanings = {
        "Comm_split",          "Group_incl",  "Group_excl", "Cart_create", "Win_create",     "Win_allocate",
        "Win_allocate_shared", "Type_commit", "Start",      "Cancel",      "Comm_disconnect"};
    return meaning.ends_with("_free") ||
           std::find(meanings.begin(), meanings.end(), meaning) != meanings.end();
}

}  // namespace mpitrace::intercept::checks
