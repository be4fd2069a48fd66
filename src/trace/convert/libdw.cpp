#include "trace/convert/libdw.hpp"

#include <dlfcn.h>

#include <optional>

namespace mpitrace::trace {

const Libdw* Libdw::load() {
    static const auto loaded = []() -> std::optional<Libdw> {
        void* library = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
        if (library == nullptr) return std::nullopt;
        Libdw functions{};
        bool whole = true;
        const auto find = [&]<class Function>(Function& function, const char* name) {
            function = reinterpret_cast<Function>(dlsym(library, name));
            whole = whole && function != nullptr;
        };
#define MPITRACE_FIND(name) find(functions.name, #name);
        MPITRACE_LIBDW_FUNCTIONS(MPITRACE_FIND)
        MPITRACE_FIND(crc32)
#undef MPITRACE_FIND
        return whole ? std::optional(functions) : std::nullopt;
    }();
    return loaded ? &*loaded : nullptr;
}

}  // namespace mpitrace::trace
