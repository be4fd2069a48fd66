#include "intercept/record/callbacks.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "intercept/abi/library.hpp"
#include "intercept/record/callback_scope.hpp"

namespace mpitrace::intercept {
namespace {

constexpr std::array<std::string_view, index_of(CallbackKind::async_poll) + 1> callback_names = {
    "op callback",
    "error handler callback",
    "attribute copy callback",
    "attribute delete callback",
    "grequest query callback",
    "grequest free callback",
    "grequest cancel callback",
    "grequest poll callback",
    "grequest wait callback",
    "datarep callback",
    "error handler callback",
    "async poll callback"};

/// Enough for every callback: Fortran's attribute copy has seven words, and wait_fn has a double.
using Trampoline = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, double);

constexpr std::size_t trampoline_count = 512;

struct Callback {
    void* function;
    CallbackKind kind;
    auto operator<=>(const Callback&) const = default;
};

std::array<Callback, trampoline_count> callbacks{};

MPITRACE_CALLS_BACK Word run_callback(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h,
                                      double real, std::size_t index) {
    const auto [function, kind] = callbacks[index];
    auto* thread = Thread::current();
    std::optional<CallbackScope> scope;
    const auto code = static_cast<int>(b);
    const auto* error = kind == CallbackKind::error_handler            ? reinterpret_cast<const int*>(b)
                        : kind == CallbackKind::error_handler_by_value ? &code
                                                                       : nullptr;
    if (thread != nullptr) scope.emplace(*thread, callback_names[index_of(kind)], function, error);
    // An error handler is variadic. On ppc64le such a function stores its arguments in its caller's frame.
    if (kind == CallbackKind::error_handler)
        return reinterpret_cast<Word (*)(Word, Word, ...)>(function)(a, b, c, d, e, f, g, h);
    return reinterpret_cast<Trampoline>(function)(a, b, c, d, e, f, g, h, real);
}

template <std::size_t Index>
__attribute__((no_sanitize("address", "thread", "undefined"))) Word trampoline(Word a, Word b, Word c, Word d,
                                                                               Word e, Word f, Word g, Word h,
                                                                               double real) {
    return run_callback(a, b, c, d, e, f, g, h, real, Index);
}

constexpr auto trampolines = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array<Trampoline, trampoline_count>{&trampoline<Index>...};
}
(std::make_index_sequence<trampoline_count>());

}  // namespace

bool is_trampoline(const void* function) {
    return std::ranges::any_of(trampolines,
                               [&](auto each) { return reinterpret_cast<const void*>(each) == function; });
}

void* trampoline_for(Recorder& recorder, void* function, CallbackKind kind) {
    // The standard ABI has small numbers for its predefined callbacks.
    if (reinterpret_cast<Word>(function) < 4096 || is_in_mpi_library(function)) return function;
    if (kind == CallbackKind::op && abi.sends_op_addresses) return function;
    if (kind == CallbackKind::error_handler || kind == CallbackKind::error_handler_by_value)
        recorder.expect_error_handlers();
    static std::mutex mutex;
    static auto* const assigned = new std::map<Callback, std::size_t>();
    const std::lock_guard lock(mutex);
    auto found = assigned->find({function, kind});
    if (found == assigned->end()) {
        const auto index = assigned->size();
        if (index == trampoline_count) {
            // The calls inside such a callback would be missed, and what they free would look leaked.
            recorder.journal().stop("the program gives MPI more than " + std::to_string(trampoline_count) +
                                    " different callbacks");
            return function;
        }
        callbacks[index] = {function, kind};
        found = assigned->emplace(callbacks[index], index).first;
    }
    return reinterpret_cast<void*>(trampolines[found->second]);
}

}  // namespace mpitrace::intercept
