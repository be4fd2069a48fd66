// Linked into a program that has AMPI inside it, where no preload can come between the two. The linker sends
// the program's calls here, and each goes on to the library if that is preloaded, and else to AMPI.
#include <dlfcn.h>

#include <cstdint>

namespace {

using Word = std::uintptr_t;

void* preloaded_or_own(const char* symbol) {
    void* found = dlsym(RTLD_NEXT, symbol);
    if (found == nullptr) found = dlsym(RTLD_DEFAULT, symbol);
    dlerror();  // Not the program's.
    return found;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
#define MPITRACE_STUB(name, symbol, parameters, arguments)                                         \
    static const auto to_##name = reinterpret_cast<Word(*) parameters>(preloaded_or_own(#symbol)); \
    extern "C" [[gnu::visibility("default")]] Word __wrap_##name parameters { return to_##name arguments; }
#include "stubs.inc"
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
