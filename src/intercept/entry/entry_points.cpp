// The exported functions. They pass their arguments on at full register width, and so work with any MPI's
// handles, known or not.
#include "intercept/entry/binding.hpp"
#include "intercept/entry/fortran.hpp"
#include "intercept/entry/wrappers.hpp"
#include "trace/memory/aside.hpp"
#include "trace/relaxed.hpp"

namespace mpitrace::intercept {
namespace {

#define MPITRACE_C(...) +1        // NOLINT(bugprone-macro-parentheses)
#define MPITRACE_FORTRAN(...) +1  // NOLINT(bugprone-macro-parentheses)
constexpr std::size_t entry_point_count = 0
#include "entry_points.inc"
    ;
#undef MPITRACE_C
#undef MPITRACE_FORTRAN

std::array<void*, entry_point_count> targets{};

[[gnu::cold, gnu::noinline]] void* bind(std::size_t index, const char* symbol, FunctionId id) {
    bool settled = false;
    void* target = trace::aside(
        [&] { return *symbol == 'm' ? bind_fortran(symbol, settled) : bind_c(symbol, id, settled); });
    if (settled) trace::publish(targets[index], target);
    return target;
}

[[gnu::always_inline]] inline void* bound(std::size_t index) {
    return __atomic_load_n(&targets[index], __ATOMIC_ACQUIRE);
}

[[gnu::always_inline]] inline void* target_of(std::size_t index, const char* symbol, FunctionId id) {
    void* target = bound(index);
    return target != nullptr ? target : bind(index, symbol, id);
}

}  // namespace

// The first call takes a function of its own, so that the others save no register before they jump.
#define MPITRACE_C(index, symbol, name, parameters, arguments)                                        \
    [[gnu::cold, gnu::noinline]] static Word first_##symbol parameters {                              \
        return reinterpret_cast<decltype(&first_##symbol)>(bind(index, #symbol, FunctionId::name##_)) \
            arguments;                                                                                \
    }                                                                                                 \
    extern "C" [[gnu::visibility("default")]] Word symbol parameters {                                \
        const auto target = reinterpret_cast<decltype(&(symbol))>(bound(index));                      \
        return (target != nullptr ? target : first_##symbol) arguments;                               \
    }

#define MPITRACE_FORTRAN(index, symbol, name, is_f08, parameters, arguments)        \
    extern "C" [[gnu::visibility("default")]] Word symbol parameters {              \
        auto words = fortran_words arguments;                                       \
        FortranCall call{function(FunctionId::name##_),                             \
                         {__builtin_frame_address(0), __builtin_return_address(0)}, \
                         words,                                                     \
                         is_f08};                                                   \
        return call_fortran(call, target_of(index, #symbol, FunctionId::name##_));  \
    }

#include "entry_points.inc"

/// GCC's AddressSanitizer refuses to start unless it is the first library. It need not be ahead of this one,
/// which replaces nothing that it does. A program's own defaults take precedence.
extern "C" [[gnu::visibility("default")]] const char*
__asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
    return "verify_asan_link_order=0";
}

}  // namespace mpitrace::intercept
