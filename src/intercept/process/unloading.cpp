// After dlclose another library can lie at the same address with the same code, and nothing in its memory
// need tell the two apart. So what was known by address is forgotten.
#include <dlfcn.h>

#include "trace/relaxed.hpp"
#include "trace/stack/modules.hpp"

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
    using namespace mpitrace::trace;
    static constinit void* hidden = nullptr;
    if (peek(hidden) == nullptr) poke(hidden, dlsym(RTLD_NEXT, "dlclose"));
    // Before, since another thread may be quick to load the next; after, since destructors may call MPI.
    increment(unloadings);
    const int result = reinterpret_cast<int (*)(void*)>(peek(hidden))(handle);
    increment(unloadings);
    return result;
}
