#include "intercept/entry/lookup.hpp"

#include <dlfcn.h>

#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {

Lookup* next_dlsym() {
#ifdef MPITRACE_DLSYM_VERSION
    static Lookup* next = nullptr;
    if (auto* known = __atomic_load_n(&next, __ATOMIC_RELAXED)) return known;
    // A lookup by version passes over any other stand-in, but can find it.
    auto* const genuine = reinterpret_cast<Lookup*>(dlvsym(RTLD_NEXT, "dlsym", MPITRACE_DLSYM_VERSION));
    auto* const found = reinterpret_cast<Lookup*>(genuine(RTLD_NEXT, "dlsym"));
    __atomic_store_n(&next, found, __ATOMIC_RELAXED);
    return found;
#else
    return dlsym;
#endif
}

void* next_definition(const char* symbol) {
    void* found = next_dlsym()(RTLD_NEXT, symbol);
    if (found == nullptr) trace::forget_loader_error();
    return found;
}

}  // namespace mpitrace::intercept
