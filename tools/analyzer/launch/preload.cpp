#include "launch/preload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "launch/elf_image.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {

std::filesystem::path own_library() {
    const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const auto installed = (programs / MPITRACE_BIN_TO_LIB / "libmpitrace.so").lexically_normal();
    // A build tree has this folder, whatever the installation calls its own.
    const auto built = (programs / "../lib/libmpitrace.so").lexically_normal();
    std::error_code ignored;
    return !exists(installed, ignored) && exists(built, ignored) ? built : installed;
}

const Words& mpi_names() {
    static const Words names = {"abi",     "ampi",     "intel",    "mpich",   "mvapich",
                                "openmpi", "openmpi4", "openmpi5", "openmpi6"};
    return names;
}

std::filesystem::path library_for(const std::string& request) {
    const bool is_path = request.find('/') != std::string::npos;
    // Any version of a family will do, as in mpich4.
    const auto family = request.substr(0, request.find_first_of("0123456789"));
    const auto& names = mpi_names();
    if (!is_path && !request.empty() && std::find(names.begin(), names.end(), family) == names.end()) {
        throw trace::Error(fmt::format("there is no build for {}: --mpi takes a library's path, or one of {}",
                                       request, fmt::join(names, ", ")));
    }
    const auto library = is_path ? std::filesystem::absolute(request).lexically_normal() : own_library();
    if (!ElfImage(library).readable()) throw trace::Error(library, "is no library that can be read");
    return library;
}

}  // namespace mpitrace::analyzer
