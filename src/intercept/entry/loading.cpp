// Where the library learns that modules come and go, and that the program looks for a function.
#include <dlfcn.h>

#include "intercept/abi/blind_spots.hpp"
#include "intercept/entry/binding.hpp"
#include "intercept/entry/lookup.hpp"
#include "intercept/entry/relink.hpp"
#include "intercept/rank/thread.hpp"
#include "trace/stack/modules.hpp"
#include "trace/unnoticed.hpp"

namespace mpitrace::intercept {
namespace {

/// The sanitizers and some allocators call dlsym before anything else works.
bool started = false;

[[gnu::constructor]] void start() {
    follow_loader();
    started = true;
}

#ifdef MPITRACE_DLSYM_VERSION

/// Fails, as dlsym does, to find a name that only this library has.
void* find_nothing(void* /*handle*/, const char* symbol) noexcept {
    void* nothing = next_dlsym()(RTLD_NEXT, symbol);
    asm volatile("");  // RTLD_NEXT has to count from here.
    return nothing;
}

void* find_entry_point(void* handle, const char* symbol) noexcept {
    void* found = next_dlsym()(handle, symbol);
    with_modules([&](const Modules& modules) { found = entry_point_for(symbol, found, modules); });
    return found;
}

[[gnu::noinline]] Lookup* prepare_lookup(const void* handle, const char* symbol) noexcept {
    const bool of_mpi = symbol != nullptr && looks_like_mpi(symbol);
    if (started || of_mpi) follow_loader();
    if (!of_mpi) return next_dlsym();
    keep_mpi_loaded();
    bool only_ours = false;
    with_modules([&](const Modules& modules) {
        note_lookup(symbol, modules);
        only_ours =
            own_module(modules).find(symbol) != nullptr && first_definition(modules, symbol) == nullptr;
    });
    if (only_ours) return find_nothing;
    return handle == RTLD_DEFAULT || handle == RTLD_NEXT ? next_dlsym() : find_entry_point;
}

#endif

}  // namespace

#ifdef MPITRACE_DLSYM_VERSION
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* symbol) noexcept {
    return prepare_lookup(handle, symbol)(handle, symbol);
}
#endif

#ifndef MPITRACE_SANITIZED  // A sanitizer's own constructor has to come first.
/// Each module calls gprof's start-up function, if anybody defines it, just before its own constructors. No
/// other call comes between a module's relocation and its first use of MPI.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {  // NOLINT(bugprone-reserved-identifier)
    follow_loader();
}
#endif

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
    using namespace trace;
    static constinit void* hidden = nullptr;
    if (peek(hidden) == nullptr) poke(hidden, next_definition("dlclose"));
    {
        const Unnoticed unnoticed;
        keep_mpi_loaded();
        // MPI closes dozens of its own modules, and the search is long.
        if (is_bound() && !Thread::is_inside_mpi()) keep_blind_spot();
    }
    // Another library can then lie at the same address with the same code, so what was known by address is
    // forgotten. Before, since another thread may be quick to load it; after, since destructors may call MPI.
    increment(unloadings);
    const int result = reinterpret_cast<int (*)(void*)>(peek(hidden))(handle);
    increment(unloadings);
    return result;
}

}  // namespace mpitrace::intercept
