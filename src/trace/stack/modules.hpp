// The programs and libraries that are loaded in this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mpitrace::trace {

struct LoadedModule {
    std::uintptr_t bias = 0;
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::string_view name;      ///< As the loader has it: empty for the program, and perhaps relative.
    std::string_view build_id;  ///< In the module's own memory.
    const char* frame_index = nullptr;  ///< Its `.eh_frame_hdr`.

    [[nodiscard]] bool contains(std::uintptr_t address) const { return address >= begin && address < end; }
    [[nodiscard]] std::string_view file_name() const { return name.substr(name.rfind('/') + 1); }
    /// Absolute, whatever the working directory has become.
    [[nodiscard]] std::string path() const;
};

/// It takes no lock, with glibc 2.35 or later.
std::optional<LoadedModule> module_at(std::uintptr_t address);

/// Changes whenever a library may have been unloaded, after which its addresses can be another's.
inline constinit std::uintptr_t unloadings = 0;

/// Keeps a failed dlsym of ours from the program's next dlerror.
void forget_loader_error();

template <class Pointee>
std::optional<LoadedModule> module_at(Pointee* address) {
    return module_at(reinterpret_cast<std::uintptr_t>(address));
}

}  // namespace mpitrace::trace
