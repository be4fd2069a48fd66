#include "intercept/abi/library.hpp"

#include <algorithm>
#include <atomic>

#include "intercept/abi/mpi.hpp"
#include "trace/stack/modules.hpp"

namespace mpitrace::intercept {
namespace {

std::atomic<const LinkedModule*> library = nullptr;

bool offers_standard_abi() {
    // An MPI that is built for an ABI of its own answers -1.
    int major = -1;
    int minor = -1;
    if (PMPI(Abi_get_version) != nullptr) PMPI(Abi_get_version)(&major, &minor);
    return major == 1;
}

/// Whether the library has this symbol, or a version that starts with one of these names.
bool is_kin(std::string_view symbol, std::initializer_list<std::string_view> kin) {
    const auto version = mpi_version();
    return mpi_library()->find(symbol) != nullptr ||
           std::any_of(kin.begin(), kin.end(), [&](auto name) { return version.starts_with(name); });
}

void* find_in(const LinkedModule& main, const Modules& modules, std::string_view symbol) {
    void* found = main.find(symbol);
    // Some MPIs keep their I/O or their extensions in a library of their own.
    for (const auto& module : modules) {
        if (found == nullptr && module.is_part_of_mpi()) found = module.find(symbol);
    }
    return found;
}

}  // namespace

void* find_in_mpi(const Modules& modules, std::string_view symbol) {
    return find_in(*library, modules, symbol);
}

// Tools such as Darshan stand in for PMPI_Init too, and every copy of this library has all of MPI's names.
bool is_an_mpi(const LinkedModule& module) {
    return module.find("PMPI_Init") != nullptr && module.find("PMPI_Initialized") != nullptr &&
           module.find("mpitrace_record_checkpoint") == nullptr;
}

bool find_mpi_library(const Modules& modules) {
    // If a tool has every name, only the file's tells the two apart.
    auto found = std::find_if(modules.begin(), modules.end(), [](const auto& module) {
        return module.is_part_of_mpi() && is_an_mpi(module);
    });
    if (found == modules.end()) found = std::find_if(modules.begin(), modules.end(), is_an_mpi);
    if (found == modules.end()) return false;
    const auto* const main = new LinkedModule(*found);
    for (std::size_t index = 0; index < function_count; ++index) {
        const auto name = profiling_name(static_cast<FunctionId>(index));
        auto& real = real_functions[index] = find_in(*main, modules, name);
        // Some extensions have no profiling name.
        if (real == nullptr && !main->name().empty()) real = main->find(name.substr(1));
    }
    library = main;
    return true;
}

const LinkedModule* mpi_library() { return library; }

// A file's name does not tell: MVAPICH's is libmpi.so.0.
bool identify_abi() {
    if (offers_standard_abi()) {
        adopt(standard_abi());
    } else if (is_kin("ompi_mpi_comm_world", {"Open MPI"})) {
        adopt(open_mpi_abi());
    } else if (is_kin("AMPI_Exit", {"Adaptive MPI"})) {
        adopt(ampi_abi());
    } else if (is_kin("MPIR_Dup_fn", {"MPICH", "MVAPICH", "Intel(R) MPI"})) {
        adopt(mpich_abi());
    }
    return abi.handle_size != 0;
}

std::string mpi_version() {
    std::string text(1U << 16U, '\0');  // More than any MPI's MPI_MAX_LIBRARY_VERSION_STRING.
    int length = 0;
    if (PMPI(Get_library_version) == nullptr ||
        PMPI(Get_library_version)(text.data(), &length) != mpi::success)
        return std::string(mpi_library()->name());
    text.resize(std::strcspn(text.c_str(), ",\n"));
    std::replace(text.begin(), text.end(), '\t', ' ');
    return text;
}

bool is_in_mpi_library(const void* address) {
    if (mpi_library()->contains(address)) return !mpi_library()->name().empty();
    // Open MPI 6 keeps all but its interface there.
    const auto module = trace::module_at(address);
    return module && module->file_name().starts_with("libopen_mpi.");
}

}  // namespace mpitrace::intercept
