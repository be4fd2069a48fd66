// The conditions of single functions, which no role stands for. There is a file for each chapter of the
// standard.
#pragma once

#include "intercept/checks/arguments.hpp"

namespace mpitrace::intercept::checks {

using Check = void (*)(const Arguments& call);

struct OwnCheck {
    /// A function's meaning, or a part of one after a star. The first that fits is taken.
    std::string_view pattern;
    Check check;
};

std::span<const OwnCheck> checks_of_messages();
std::span<const OwnCheck> checks_of_datatypes();
std::span<const OwnCheck> checks_of_communicators();
std::span<const OwnCheck> checks_of_topologies();
std::span<const OwnCheck> checks_of_windows_and_files();

inline constinit std::array<Check, function_count> own_checks{};
/// Null if it has none, or has not been given to `choose_own_check`.
inline Check own_check_of(const Function& function) { return trace::peek(own_checks[index_of(function.id)]); }
void choose_own_check(const Function& function);

// What several chapters ask for.

/// For a function whose only argument points to a handle that it works on. Returns that handle's holder, if
/// any.
const Holder* check_variable(const Arguments& call);
void require_intra(const Arguments& call);
/// For a number that tells how long an array is. Returns whether it can.
bool check_length(const Arguments& call, std::size_t index);
/// Returns whether they all lie below `size`.
bool check_ranks(const Arguments& call, std::size_t index, std::span<const int> ranks, std::int64_t size,
                 bool may_be_no_rank = false);

template <std::size_t Index>
void require_pointer(const Arguments& call) {
    if (call.pointer(Index) == nullptr)
        call.reject(Index, "a name or function", {"is a null pointer"}, "give one");
}

}  // namespace mpitrace::intercept::checks
