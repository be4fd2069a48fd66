#include "intercept/entry/lookup.hpp"

#include <dlfcn.h>

#include "intercept/abi/blind_spots.hpp"
#include "intercept/entry/relink.hpp"
#include "intercept/process/linkage.hpp"
#include "trace/stack/modules.hpp"

// dlsym goes by its return address, so ours has to end in a jump. Compilers make one only for these
// processors.
#if defined(__x86_64__)
#define MPITRACE_DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define MPITRACE_DLSYM_VERSION "GLIBC_2.17"
#endif

namespace mpitrace::intercept {
namespace {

/// Without noexcept, ours would have to stay on the stack to stop an exception.
using Lookup = void*(void*, const char*) noexcept;

/// The sanitizers and some allocators call dlsym before anything else works.
bool started = false;

[[gnu::constructor]] void start() {
    relink();
    started = true;
}

#ifdef MPITRACE_DLSYM_VERSION

Lookup* next_dlsym() {
    static Lookup* next = nullptr;
    if (auto* known = __atomic_load_n(&next, __ATOMIC_RELAXED)) return known;
    // A lookup by version passes over any other stand-in, but can find it.
    auto* const genuine = reinterpret_cast<Lookup*>(dlvsym(RTLD_NEXT, "dlsym", MPITRACE_DLSYM_VERSION));
    auto* const found = reinterpret_cast<Lookup*>(genuine(RTLD_NEXT, "dlsym"));
    __atomic_store_n(&next, found, __ATOMIC_RELAXED);
    return found;
}

/// Fails, as dlsym does, to find a name that only this library has.
void* find_nothing(void* /*handle*/, const char* symbol) noexcept {
    void* nothing = next_dlsym()(RTLD_NEXT, symbol);
    asm volatile("");  // RTLD_NEXT has to count from here.
    return nothing;
}

[[gnu::noinline]] Lookup* prepare_lookup(const char* symbol) noexcept {
    const bool of_mpi = symbol != nullptr && looks_like_mpi(symbol);
    if (started || of_mpi) relink();
    bool only_ours = false;
    if (of_mpi) {
        with_modules([&](const Modules& modules) {
            note_lookup(symbol, modules);
            only_ours =
                own_module(modules).find(symbol) != nullptr && first_definition(modules, symbol) == nullptr;
        });
    }
    return only_ours ? find_nothing : next_dlsym();
}

#else
Lookup* next_dlsym() { return dlsym; }
#endif

}  // namespace

void* next_definition(const char* symbol) {
    void* found = next_dlsym()(RTLD_NEXT, symbol);
    if (found == nullptr) trace::forget_loader_error();
    return found;
}

#ifdef MPITRACE_DLSYM_VERSION
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* symbol) noexcept {
    return prepare_lookup(symbol)(handle, symbol);
}
#endif

}  // namespace mpitrace::intercept
